#include "scenarios/oracles/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "model/text.h"
#include "scenarios/mismatch.h"

namespace rerunproof {
namespace {

using Parts = std::set<ShapePart>;

constexpr std::size_t kPartsNamed = 4;

Parts without(const Parts& parts, const Parts& others) {
  Parts rest;
  std::ranges::set_difference(parts, others, std::inserter(rest, rest.end()));
  return rest;
}

// How the shapes of the two clean runs compare, step by step.
struct Variation {
  Parts steady;
  Parts varying;
  bool same_counts = true;
};

Variation variation_of(const Oracle& oracle) {
  Variation variation;
  const auto second = oracle.history_of(oracle.second_clean_run());
  for (std::size_t step = 0; step < second->results.size(); ++step) {
    const Parts& one = oracle.clean_run().results[step].after->shape;
    const Parts& other = second->results[step].after->shape;
    std::ranges::set_intersection(one, other, std::inserter(variation.steady, variation.steady.end()));
    std::ranges::set_symmetric_difference(one, other, std::inserter(variation.varying, variation.varying.end()));
    variation.same_counts = variation.same_counts && one.size() == other.size();
  }
  return variation;
}

bool has_namesake(const ShapePart& part, const Parts& parts) {
  const auto next = parts.lower_bound({part.relation, part.description});
  return next != parts.end() && next->relation == part.relation && next->description == part.description;
}

// Of the parts that only one side has, those that chance does not explain. Where some parts vary from run to run, a
// part counts if it is steady, or if there are too many.
Parts unexplained(Parts own, const Parts& others, const Variation& variation) {
  if (variation.varying.empty()) return own;
  const auto is_unsteady = [&](const ShapePart& part) { return !variation.steady.contains(part); };
  const bool too_many =
      variation.same_counts && std::ranges::count_if(own, is_unsteady) > std::ranges::count_if(others, is_unsteady);
  std::erase_if(own,
                [&](const ShapePart& part) { return is_unsteady(part) && (!too_many || has_namesake(part, others)); });
  return own;
}

// By relation: "lacks primary key (id)".
std::map<std::string, std::vector<std::string>> differences(const State& expected, const State& actual,
                                                            const Oracle& oracle) {
  const Parts only_expected = without(expected.shape, actual.shape);
  const Parts only_found = without(actual.shape, expected.shape);
  const Variation variation = variation_of(oracle);
  const Parts lacking = unexplained(only_expected, only_found, variation);
  std::map<std::string, std::vector<std::string>> found;
  for (const ShapePart& part : lacking)
    found[part.relation].push_back((has_namesake(part, only_found) ? "has a different " : "lacks ") + part.description);
  for (const ShapePart& part : unexplained(only_found, only_expected, variation)) {
    if (!has_namesake(part, lacking)) found[part.relation].push_back("has an extra " + part.description);
  }
  return found;
}

}  // namespace

bool same_shape(const State& one, const State& other) { return one.shape == other.shape; }

std::vector<std::string> varying_shapes(const Oracle& oracle) {
  std::set<std::string> names;
  for (const ShapePart& part : variation_of(oracle).varying) names.insert(part.relation);
  return {names.begin(), names.end()};
}

std::set<std::string> steady_files(const Oracle& oracle) {
  const Variation variation = variation_of(oracle);
  std::set<std::string> files;
  for (const ShapePart& part : variation.steady) files.insert(part.file);
  for (const ShapePart& part : variation.varying) files.erase(part.file);
  files.erase("");
  return files;
}

std::optional<Violation> torn_file(const StepResult& result, const Oracle& oracle) {
  const auto by_file = [](const State& state) {
    std::map<std::string, Parts> contents;
    for (const ShapePart& part : state.shape) {
      if (!part.file.empty()) contents[part.file].insert(part);
    }
    return contents;
  };
  auto before = by_file(*result.before);
  auto after = by_file(*result.after);
  for (const auto& [file, whole] : by_file(*result.unfaulted)) {
    if (after[file] == whole || after[file] == before[file] || !steady_files(oracle).contains(file)) continue;
    return Violation{.cause = Cause::PartialState, .summary = file, .relation = whole.begin()->relation};
  }
  return std::nullopt;
}

std::optional<Violation> with_shape(std::optional<Violation> violation, const State& expected, const State& actual,
                                    const std::string& who, const Oracle& oracle) {
  if (actual.unreadable || expected.unreadable || same_shape(expected, actual)) return violation;
  std::vector<Violation> wrong;
  std::vector<std::string> phrases;
  for (const auto& [relation, found] : differences(expected, actual, oracle)) {
    // Where rows are wrong too, they say more.
    if (!same_rows(relation_in(expected, relation), relation_in(actual, relation))) continue;
    wrong.push_back({.cause = Cause::WrongShape, .summary = relation + " " + found.front(), .relation = relation});
    for (const std::string& phrase : found) phrases.push_back(fmt::format("{} {}", relation, phrase));
  }
  if (violation) {
    violation->others.insert(violation->others.end(), wrong.begin(), wrong.end());
    return violation;
  }
  if (phrases.size() > kPartsNamed) {
    const std::size_t more = phrases.size() - kPartsNamed;
    phrases.resize(kPartsNamed);
    phrases.push_back("and " + count_of(more, "more difference"));
  }
  for (Violation& each : wrong) each.summary.clear();
  violation = as_one(std::move(wrong));
  if (violation) violation->summary = fmt::format("{} left the right rows, but {}", who, join(phrases, "; "));
  return violation;
}

}  // namespace rerunproof
