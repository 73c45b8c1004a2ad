#include "model/state.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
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

constexpr double kNoiseAtZero = 1e-9;

struct Leeway {
  std::optional<double> relative;  // Unset: the column is compared exactly.
  bool is_noise = false;
};
using Leeways = std::map<std::string, Leeway>;

void add_leeways(const Rows& side, const std::map<std::string, double>& tolerance, double float_noise, Leeways& all) {
  for (std::size_t i = 0; i < side.columns.size(); ++i) {
    Leeway& leeway = all[side.columns[i]];
    const auto is_float = [i](const Row& row) { return row.at(i).kind == CellKind::Real; };
    if (const auto own = tolerance.find(side.columns[i]); own != tolerance.end()) {
      leeway = {own->second};
    } else if (float_noise > 0 && std::ranges::any_of(side.rows, is_float)) {
      leeway = {float_noise, true};
    }
  }
}

TolerantValues values_of(const Rows& side, const Leeways& leeways) {
  static const Cell absent;
  TolerantValues values;
  std::vector<std::pair<std::size_t, Leeway>> places;
  for (const auto& [name, leeway] : leeways) {
    places.emplace_back(std::ranges::find(side.columns, name) - side.columns.begin(), leeway);
    if (leeway.relative) values.tolerances.push_back(*leeway.relative);
  }
  for (const Row& row : side.rows) {
    DigestBuilder exact;
    const std::size_t first = values.values.size();
    for (const auto& [place, leeway] : places) {
      const Cell& cell = place < row.size() ? row[place] : absent;
      const std::optional<double> number = leeway.relative ? number_in(cell) : std::nullopt;
      const bool is_zero = !number || (leeway.is_noise && std::abs(*number) < kNoiseAtZero);
      if (leeway.relative) values.values.push_back(is_zero ? 0 : *number);
      exact.add(static_cast<std::uint64_t>(number ? CellKind::Real : cell.kind));
      exact.add(number ? std::string_view() : cell.text);
    }
    values.entries.push_back({exact.finish(), first});
  }
  values.sort();
  return values;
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

bool same_rows(const Rows& one, const Rows& other, const std::map<std::string, double>& tolerance, double float_noise) {
  if (one.rows.size() != other.rows.size()) return false;
  Leeways leeways;
  for (const Rows* side : {&one, &other}) add_leeways(*side, tolerance, float_noise, leeways);
  return same_values(values_of(one, leeways), values_of(other, leeways));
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
