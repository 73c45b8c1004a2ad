#include "model/state.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "model/text.h"
#include "model/tolerance.h"

namespace rerunproof {
namespace {

bool cell_sorts_before(const Cell& one, const Cell& other) {
  const std::optional<double> left = number_in(one);
  const std::optional<double> right = number_in(other);
  if (left && right) {
    if (const auto order = std::strong_order(*left, *right); order != 0) return order < 0;
  }
  return one < other;
}

}  // namespace

const Relation& relation_in(const State& state, const std::string& name) {
  static const Relation none;
  const auto found = state.relations.find(name);
  return found == state.relations.end() ? none : found->second;
}

bool same_rows(const Relation& one, const Relation& other) {
  if (one.rows != other.rows) return false;
  if (one.rows == 0) return true;
  if (one.digest != other.digest || one.columns != other.columns) return false;
  if (one.tolerant == other.tolerant) return true;
  return one.tolerant && other.tolerant && same_values(*one.tolerant, *other.tolerant);
}

std::vector<std::string> differing_relations(const State& one, const State& other) {
  std::set<std::string> names;
  for (const auto& [name, relation] : one.relations) names.insert(name);
  for (const auto& [name, relation] : other.relations) names.insert(name);
  std::vector<std::string> differing;
  for (const std::string& name : names) {
    if (!same_rows(relation_in(one, name), relation_in(other, name))) differing.push_back(name);
  }
  return differing;
}

bool sorts_before(const Row& one, const Row& other) {
  return std::ranges::lexicographical_compare(one, other, cell_sorts_before);
}

std::optional<double> number_in(const Cell& cell) {
  if (cell.kind != CellKind::Integer && cell.kind != CellKind::Real) return std::nullopt;
  return std::strtod(cell.text.c_str(), nullptr);
}

std::string display(const Cell& cell) {
  if (cell.kind == CellKind::Null) return "NULL";
  if (cell.kind == CellKind::Text) return "'" + replace_all(cell.text, "'", "''") + "'";
  if (cell.kind != CellKind::Blob) return cell.text;
  std::string hex = "x'";
  for (const char byte : cell.text) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex + "'";
}

}  // namespace rerunproof
