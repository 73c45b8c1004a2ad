#include "setup/init.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "config/load.h"
#include "config/paths.h"
#include "engine/exec/process_executor.h"
#include "engine/explore/cached_oracle.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "scenarios/generated.h"
#include "setup/account.h"
#include "setup/batch_guess.h"
#include "setup/bucket_guess.h"
#include "setup/dbt_guess.h"
#include "setup/output_guess.h"
#include "setup/presets.h"
#include "setup/project_text.h"
#include "setup/records_guess.h"
#include "setup/scratch_guess.h"
#include "setup/server_guess.h"
#include "setup/table_guess.h"
#include "setup/volatile_guess.h"
#include "support/parallel.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using namespace std::chrono_literals;
using Names = std::vector<std::string>;

constexpr Duration kFirstRunTimeout = 10min;
constexpr int kTimeoutInRuns = 10;
constexpr std::size_t kMostRelationsNoted = 20;

// Once the executor has gone, so has what it saw the sandbox refuse, which is often the reason for a failure.
template <typename Work>
auto with_an_executor(const Config& config, const InitOptions& options, Work work) {
  ProcessExecutor executor(config, {1, options.uncopied});
  try {
    auto result = work(executor);
    executor.finish();
    return result;
  } catch (FailedRun& failure) {
    Names sentences = executor.notes().notes(false);
    if (failure.next_step.empty()) failure.next_step = advice_on_tables(config, executor.notes());
    if (!failure.next_step.empty()) sentences.insert(sentences.begin(), failure.next_step);
    failure.next_step = join(sentences, " ");
    throw;
  }
}

// Nothing can stand in for such a warehouse.
void refuse_remote_dbt(const fs::path& folder) {
  const std::string name = "target/manifest.json";
  if (!fs::exists(folder / name)) return;
  const std::string adapter = read_dbt_manifest(folder / name, name).adapter;
  if (adapter.empty() || find_target_kind(adapter) != nullptr) return;
  throw UsageError(
      fmt::format("this dbt project runs on {}, which is not in its folder. Write a config with a `command` target; "
                  "see docs/config.md",
                  adapter));
}

Draft first_draft(const InitOptions& options) {
  const bool is_dbt = fs::exists(fs::path(options.folder) / "dbt_project.yml");
  if (options.command.empty() && !is_dbt) {
    throw UsageError("give the pipeline's command after --, as in: rerunproof init -- python3 load.py orders.csv");
  }
  if (is_dbt && options.targets.empty()) refuse_remote_dbt(options.folder);
  Config config = config_for_command(options.command.empty() ? Names{"dbt", "build"} : options.command, options.targets,
                                     options.folder);
  for (const TargetSpec& copied : options.copies) {
    std::erase(config.targets, TargetSpec{copied.kind, kThrowaway});
    config.targets.push_back({.kind = copied.kind, .location = kThrowaway, .server = {.copy = copied.location}});
  }
  if (!trim(options.setup).empty()) config.setup = {{options.setup}, true};
  config.timeout = kFirstRunTimeout;
  return {config};
}

void note_dbt_relations(Draft& draft, const DbtManifest& manifest) {
  Names& notes = draft.notes["targets"];
  for (std::size_t i = 0; i < std::min(manifest.relations.size(), kMostRelationsNoted); ++i) {
    const DbtRelation& relation = manifest.relations[i];
    notes.push_back(
        fmt::format("dbt builds {} ({}, {}).", relation.name, relation.materialized,
                    relation.unique_key.empty() ? "no unique_key" : "unique_key " + join(relation.unique_key, ", ")));
  }
  if (manifest.relations.size() > kMostRelationsNoted) {
    notes.push_back(fmt::format("It builds {} more.", manifest.relations.size() - kMostRelationsNoted));
  }
}

std::vector<KnownKey> known_keys(const CachedOracle& oracle, const Survey& survey) {
  std::vector<KnownKey> keys;
  for (const DbtRelation& relation : survey.dbt.value_or(DbtManifest()).relations) {
    if (!relation.unique_key.empty()) keys.push_back({relation.unique_key, "dbt's unique_key for " + relation.name});
  }
  const State& state = *oracle.clean_run().last_state();
  for (const auto& [name, relation] : state.relations) {
    if (Names key = oracle.key_of(state, name); !key.empty()) keys.push_back({key, "the table " + name});
  }
  return keys;
}

// `config` is the oracle's own, so that the generator can be asked whether it accepts the guess.
void add_records(Draft& draft, Config& config, const CachedOracle& oracle, const Survey& survey) {
  const std::vector<KnownKey> keys = known_keys(oracle, survey);
  Names& notes = draft.notes["records"];
  try {
    const std::optional<RecordsGuess> guess = guess_records(oracle, keys);
    if (guess) config.records = guess->spec;
    if (guess && empty_batch(oracle)) {
      draft.config.records = guess->spec;
      notes.push_back(fmt::format("The key comes from {}.", guess->basis));
      guess_table(draft, config, *guess, oracle);
    } else if (!keys.empty()) {
      notes.push_back(fmt::format("With batches of CSV or JSON, try the key from {}: {}.", keys[0].source,
                                  join(keys[0].columns, ", ")));
    }
  } catch (const UsageError& error) {
    notes.push_back(fmt::format("No guess could be made: {}", error.what()));
  }
}

void note_blind_spots(Draft& draft, const CachedOracle& oracle) {
  std::set<BlindSpot> spots = oracle.runs().executor().notes().blind_spots();
  spots.merge(std::set(oracle.clean_run().last_state()->blind_spots));
  for (const BlindSpot& spot : spots) draft.notes["blind_spots"].push_back(spot.name + ": " + spot.reason);
}

// Runs the draft as its text reads, and adds what only running can show.
Draft tried(Draft first, const Survey& survey, const InitOptions& options) {
  Draft draft = first;
  if (draft.config.targets.size() > 1 && draft.config.promises.atomic == Atomic::Together) {
    draft.config.promises.atomic = Atomic::PerTable;
    draft.notes["promises"].emplace_back(
        "Separate targets cannot change at one moment, so each table is judged alone.");
  }
  Config config = parse_config(yaml_of(draft), "", options.folder, {});
  const std::vector<TargetSpec> unfit = with_an_executor(config, options, [&](Executor& executor) {
    const CachedOracle oracle(executor, Policy::Exact);
    oracle.require_a_change();
    draft.config.depth = depth_for(oracle);
    const std::shared_ptr<const CachedOracle> steady = guess_volatiles(draft, oracle);
    keep_dbt_checks_that_work(draft, oracle);
    add_records(draft, config, oracle, survey);
    guess_order(draft, survey, oracle);
    keep_only_true_scratch(draft, oracle);
    const auto forgetful = options.targets.empty() ? files_of_the_last_batch(*steady) : std::vector<TargetSpec>();
    executor.finish();
    note_blind_spots(draft, oracle);
    for (const std::string& note : executor.notes().notes()) {
      if (!note.starts_with("Listed under `scratch`")) draft.notes["run"].push_back(note);
    }
    give_account(draft, parse_config(yaml_of(draft), "", options.folder, {}), survey, executor.notes());
    return forgetful;
  });
  for (const TargetSpec& target : unfit) {
    std::erase(first.config.targets, target);
    first.notes["targets"].push_back(target.location + " holds the last batch alone, so it is not compared.");
  }
  return unfit.empty() ? draft : tried(first, survey, options);
}

// For a project whose targets hold the batches already. Nothing if none of them exists.
std::optional<Draft> starting_empty(Draft draft) {
  Names words;
  for (const TargetSpec& target : draft.config.targets) {
    if (!is_on_disk(target)) continue;
    for (const Names& parts : {Names{""}, kind_of(target).companions, kind_of(target).transients}) {
      for (const std::string& part : parts) {
        if (fs::exists(fs::path(draft.config.folder) / (target.location + part)))
          words.push_back(target.location + part);
      }
    }
  }
  if (words.empty()) return std::nullopt;
  words.insert(words.begin(), {"rm", "-rf", "--"});
  draft.config.setup = one_after_another({words, false}, draft.config.setup);
  draft.notes["setup"].emplace_back("The pipeline has run here before, so the copy starts without its results.");
  return draft;
}

std::vector<Draft> drafts_for(Draft first, const Survey& survey, const std::string& text, const InitOptions& options) {
  Config& config = first.config;
  config.timeout = std::max<Duration>(1min, std::chrono::ceil<std::chrono::minutes>(survey.took * kTimeoutInRuns));
  std::vector<Draft> drafts;
  for (Draft& draft : batch_guesses(first, survey)) {
    add_written_servers(draft.config, survey);
    guess_outputs(draft, survey, options.targets.empty());
    add_other_servers(draft, survey, text);
    name_buckets(draft, survey.written, text);
    if (draft.config.targets.empty() && survey.failure) throw FailedRun(*survey.failure);
    if (draft.config.targets.empty()) {
      throw Doubt(
          fmt::format("the command wrote no database or data file in {}. {}Name its results with --target, such as "
                      "files:out or postgres:throwaway",
                      config.folder, draft.notes["targets"].empty() ? "" : join(draft.notes["targets"], " ") + " "));
    }
    if (survey.dbt) note_dbt_relations(draft, *survey.dbt);
    if (survey.dbt) guess_dbt_checks(draft, *survey.dbt);
    const auto add = [&](const Draft& plain, bool has_targets) {
      if (survey.dbt && !has_targets && !config.setup) {
        if (const auto created = with_warehouse_created(plain, *survey.dbt)) drafts.push_back(*created);
      }
      drafts.push_back(plain);
    };
    const std::optional<Draft> emptied = starting_empty(draft);
    add(draft, emptied.has_value());
    if (emptied) add(*emptied, false);
  }
  return drafts;
}

// Each database that the command dials gets a throwaway server, and the command another try.
Survey first_survey(Config config, const InitOptions& options) {
  config.takes_any_post = true;
  for (;;) {
    Config wider = config;
    const std::optional<Survey> survey = with_an_executor(config, options, [&](Executor& executor) {
      try {
        return std::optional(survey_run(executor));
      } catch (const Doubt&) {
        if (!add_refused_databases(wider, executor.notes())) throw;
        return std::optional<Survey>();
      }
    });
    if (survey) return *survey;
    config = std::move(wider);
  }
}

Draft first_that_runs(const InitOptions& options) {
  const auto announce = [&](const char* phase) { options.progress ? options.progress(phase, 0, 0) : void(); };
  Draft first = first_draft(options);
  const Config& config = first.config;
  const std::string text = project_text(config);
  apply_presets(first, text);
  announce("Running the command in a scratch copy");
  const Survey survey =
      first_survey(with_postgres_if_mentioned(with_buckets_if_mentioned(config, text), text), options);
  announce("Trying the config, and looking for columns that vary");
  std::exception_ptr failure;
  std::string dropped;
  std::pair<std::size_t, std::string> dropped_batches;
  for (Draft& draft : drafts_for(first, survey, text, options)) {
    const std::pair batches(draft.config.batches.size(), draft.config.batches.front().input);
    if (!dropped.empty() && batches != dropped_batches) draft.notes["batches"].push_back(dropped);
    try {
      return tried(draft, survey, options);
    } catch (const std::runtime_error& error) {
      // The last draft with no `setup` of init's own is the user's command, whose failure is the one to tell of.
      if (draft.config.setup != config.setup) continue;
      failure = std::current_exception();
      dropped_batches = batches;
      dropped = fmt::format("{} tried, but {}", batches.first > 1 ? "More batches were" : batches.second + " was",
                            error.what());
    }
  }
  std::rethrow_exception(failure);
}

}  // namespace

Draft draft_config(const InitOptions& options) {
  Draft draft;
  // The main thread must not trace.
  parallel_for(1, 1, [&](std::size_t /*only*/) { draft = first_that_runs(options); });
  return draft;
}

}  // namespace rerunproof
