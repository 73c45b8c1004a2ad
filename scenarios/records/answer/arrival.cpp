#include "scenarios/records/answer/arrival.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/answer/key_places.h"

namespace rerunproof::records {
namespace {

bool mentions(const std::string& query, const std::string& relation) {
  Names words;
  boost::split(words, lower_case(query), !(boost::is_alnum() || boost::is_any_of("_")));
  return std::ranges::count(words, lower_case(relation.substr(relation.find_last_of("./") + 1))) > 0;
}

}  // namespace

bool is_by_arrival(const std::string& relation, const State& one, const State& other, const Config& config) {
  const Promises& promises = config.promises;
  if (promises.by_arrival.empty()) return promises.order == BatchOrder::Arrival;
  const auto metric = config.metrics.find(relation);
  for (const std::string& pattern : promises.by_arrival) {
    for (const State* state : {&one, &other}) {
      for (const std::string& name : relations_named(pattern, *state)) {
        if (name == relation || (metric != config.metrics.end() && mentions(metric->second, name))) return true;
      }
    }
  }
  return false;
}

void require_relations_by_arrival(const Oracle& oracle) {
  const Config& config = oracle.config();
  const State& clean = *oracle.clean_run().last_state();
  for (const std::string& pattern : config.promises.by_arrival) {
    if (!relations_named(pattern, clean).empty()) continue;
    Names names;
    for (const auto& entry : clean.relations) names.push_back(entry.first);
    throw UsageError(
        fmt::format("{}: `promises.order` names '{}', which is no relation after the clean run; the nearest is '{}'",
                    config.file, pattern, nearest(pattern, names)));
  }
}

}  // namespace rerunproof::records
