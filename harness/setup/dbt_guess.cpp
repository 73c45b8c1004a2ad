#include "setup/dbt_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "config/placeholders.h"
#include "model/text.h"
#include "scenarios/narration.h"
#include "scenarios/records/answer/key_places.h"
#include "setup/dbt_profile.h"

namespace rerunproof {
namespace {

// A script of the user's passes dbt no flag, but it does pass its environment.
Command with_full_refresh(Command command) {
  std::vector<std::string>& words = command.words;
  const auto builds = [](const std::string& word) { return word == "build" || word == "run"; };
  if (command.is_script) {
    words.front().insert(0, "export DBT_FULL_REFRESH=true; ");
  } else if (is_dbt(command) && std::ranges::any_of(words, builds)) {
    words.emplace_back("--full-refresh");
  } else {
    words.insert(words.begin(), {"env", "DBT_FULL_REFRESH=true"});
  }
  return command;
}

// Empty if it is of use.
std::string why_no_rebuild(const CachedOracle& oracle) {
  Scenario scenario = oracle.clean_run().scenario;
  scenario.steps.push_back({.batch = scenario.batches.size() - 1, .stage = Stage::Rebuild});
  const StepResult rebuilt = oracle.history_of(scenario)->results.back();
  if (!rebuilt.exit.succeeded) return describe(rebuilt.exit);
  const bool is_given_a_batch = !placeholders_in(join(oracle.config().rebuild.words, " ")).empty();
  const bool loses_rows = std::ranges::any_of(rebuilt.before->relations, [&](const auto& entry) {
    return relation_in(*rebuilt.after, entry.first).rows < entry.second.rows;
  });
  return is_given_a_batch && loses_rows ? "left fewer rows, so it may see only the batch that it is given" : "";
}

// A snapshot keeps what it saw when, and a microbatch model builds only the latest periods.
void promise_order(Draft& draft, const DbtManifest& manifest) {
  std::set<std::string> roots;
  std::vector<std::string> names;
  for (const auto& [id, node] : manifest.nodes) {
    if (node.type != "snapshot" && node.batch_size.empty()) continue;
    roots.insert(id);
    names.push_back(node.name);
  }
  if (roots.empty()) return;
  Promises& promises = draft.config.promises;
  promises.order = BatchOrder::Arrival;
  for (const std::string& id : manifest.with_descendants(roots)) {
    if (manifest.nodes.at(id).is_a_table()) promises.by_arrival.push_back(manifest.nodes.at(id).relation);
  }
  draft.notes["promises"].push_back(fmt::format(
      "A dbt snapshot or microbatch model depends on when it ran. So late data is not asked of {}, or of what is made "
      "from that.",
      join(names, ", ")));
}

}  // namespace

void guess_dbt_checks(Draft& draft, const DbtManifest& manifest) {
  draft.config.promises.atomic = Atomic::PerTable;
  draft.notes["promises"].emplace_back("dbt commits its models one by one.");
  promise_order(draft, manifest);
  for (const auto& [name, query] : manifest.tests) {
    if (placeholders_in(query).empty()) draft.config.expect[name] = query;
  }
  if (std::ranges::count(manifest.relations, "incremental", &DbtRelation::materialized) > 0)
    draft.config.rebuild = with_full_refresh(draft.config.run);
}

std::optional<Draft> with_warehouse_created(Draft draft, const DbtManifest& manifest) {
  Command compile = draft.config.run;
  const auto verb = std::ranges::find_if(
      compile.words, [](const std::string& word) { return word == "build" || word == "run" || word == "snapshot"; });
  if (manifest.adapter != "duckdb" || !is_dbt(compile) || verb == compile.words.end()) return std::nullopt;
  *verb = "compile";
  draft.config.setup = one_after_another(draft.config.setup, compile);
  draft.notes["setup"].emplace_back(
      "`dbt compile` creates the DuckDB file. Without it the first run does, and a kill at that moment can leave a "
      "file "
      "that fails every retry.");
  return draft;
}

void keep_dbt_checks_that_work(Draft& draft, const CachedOracle& oracle) {
  Promises& promises = draft.config.promises;
  const auto is_not_built = [&](const std::string& name) {
    return records::relations_named(name, *oracle.clean_run().last_state()).empty();
  };
  if (std::erase_if(promises.by_arrival, is_not_built) > 0 && promises.by_arrival.empty())
    promises.order = BatchOrder::Any;
  for (const auto& [name, found] : oracle.clean_run().last_state()->unexpected) {
    if (!found.error) continue;
    draft.config.expect.erase(name);
    draft.notes["expect"].push_back(
        fmt::format("dbt's test {} is left out, as it cannot run on the targets alone: {}", name, *found.error));
  }
  if (const std::string why = draft.config.rebuild ? why_no_rebuild(oracle) : ""; !why.empty()) {
    draft.config.rebuild = {};
    draft.notes["rebuild"].push_back(fmt::format("This is left out, as the command with a full refresh {}.", why));
  }
}

}  // namespace rerunproof
