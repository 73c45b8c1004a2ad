#include "setup/init.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "config/load.h"
#include "config/paths.h"
#include "engine/exec/process_executor.h"
#include "engine/explore/cached_oracle.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "scenarios/mismatch.h"
#include "setup/account.h"
#include "setup/batch_guess.h"
#include "setup/bucket_guess.h"
#include "setup/dbt_guess.h"
#include "setup/dbt_profile.h"
#include "setup/input_files.h"
#include "setup/output_guess.h"
#include "setup/presets.h"
#include "setup/project_text.h"
#include "setup/promise_guess.h"
#include "setup/records_guess.h"
#include "setup/scratch_guess.h"
#include "setup/server_guess.h"
#include "setup/source_tables.h"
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

Draft first_draft(const InitOptions& options) {
  const bool is_dbt = fs::exists(fs::path(options.folder) / "dbt_project.yml");
  if (options.command.empty() && !is_dbt) {
    throw UsageError("give the pipeline's command after --, as in: rerunproof init -- python3 load.py orders.csv");
  }
  Config config = config_for_command(options.command.empty() ? Names{"dbt", "build"} : options.command, options.targets,
                                     options.folder);
  for (const TargetSpec& copied : options.copies) {
    std::erase(config.targets, TargetSpec{copied.kind, kThrowaway});
    config.targets.push_back({.kind = copied.kind, .location = kThrowaway, .server = {.copy = copied.location}});
  }
  prepare_for_dbt(config);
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

void note_blind_spots(Draft& draft, const CachedOracle& oracle) {
  std::set<BlindSpot> spots = oracle.runs().executor().notes().blind_spots();
  spots.merge(std::set(oracle.clean_run().last_state()->blind_spots));
  for (const BlindSpot& spot : spots) draft.notes["blind_spots"].push_back(spot.name + ": " + spot.reason);
}

// A draft with all that running it has shown.
struct Trial {
  Draft draft;
  State result;                   // Of the clean run.
  std::vector<TargetSpec> unfit;  // Targets that could only give false alarms.
  std::optional<CutSpec> cut;     // A way to make more batches.
};

// Runs the draft as its text reads. Throws Doubt if it does not give the `expected` rows.
Trial trial_of(Draft draft, const Survey& survey, const InitOptions& options, const State* expected) {
  if (draft.config.targets.size() > 1 && draft.config.promises.atomic == Atomic::Together) {
    draft.config.promises.atomic = Atomic::PerTarget;
    draft.notes["promises"].emplace_back("Separate targets cannot change at one moment, so each is judged alone.");
  }
  Config config = config_of(draft);
  return with_an_executor(config, options, [&](Executor& executor) {
    const CachedOracle oracle(executor, Policy::Exact);
    oracle.require_a_change();
    draft.config.depth = depth_for(oracle);
    const std::shared_ptr<const CachedOracle> steady = guess_volatiles(draft, oracle);
    Trial trial{.result = *steady->clean_run().last_state()};
    if (expected != nullptr && !same_state(*expected, trial.result))
      throw Doubt("they give other rows than the whole file.");
    // The pipeline's own pattern may be narrower than the series.
    if (config.deliver && config.batches.size() > 1 &&
        same_state(*steady->clean_run().results.front().after, trial.result))
      throw Doubt("only the first changed any row.");
    ignore_copies_of_load_columns(draft, oracle);
    keep_dbt_checks_that_work(draft, oracle);
    add_records(draft, config, *steady, survey);
    guess_order(draft, *steady);
    if (!survey.dbt) guess_row_numbers(draft, *steady);
    if (!survey.dbt) guess_reuse(draft, config, *steady);
    keep_only_true_scratch(draft, oracle);
    if (options.targets.empty()) trial.unfit = files_of_the_last_batch(*steady);
    if (may_cut_its_input(config)) trial.cut = cut_of_sample(config, oracle);
    executor.finish();
    note_blind_spots(draft, oracle);
    for (const std::string& note : executor.notes().notes()) {
      if (!note.starts_with("Listed under `scratch`")) draft.notes["run"].push_back(note);
    }
    give_account(draft, survey, executor.notes());
    trial.draft = draft;
    return trial;
  });
}

// The draft as running it has completed it, without unfit targets, and with its one file cut if that changes no result.
Draft tried(Draft draft, const Survey& survey, const InitOptions& options) {
  Trial trial = trial_of(draft, survey, options, nullptr);
  for (const TargetSpec& target : trial.unfit) {
    std::erase(draft.config.targets, target);
    draft.notes["targets"].push_back(target.location + " holds the last batch alone, so it is not compared.");
  }
  if (!trial.unfit.empty()) return tried(draft, survey, options);
  for (const Draft& cut : trial.cut ? with_file_cut(draft, *trial.cut) : std::vector<Draft>()) {
    try {
      return trial_of(cut, survey, options, &trial.result).draft;
    } catch (const std::runtime_error& error) {
      trial.draft.notes["cut"] = {fmt::format("Batches were cut by {}, but {}", trial.cut->by, error.what())};
    }
  }
  return trial.draft;
}

// For a project whose targets hold the batches already. Nothing if none of them exists.
std::optional<Draft> starting_empty(Draft draft, const Survey& survey) {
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
  for (const Names* paths : {&survey.read, &survey.written}) {
    for (const std::string& path : *paths) {
      const bool is_own = !path.starts_with("..") && fs::is_regular_file(fs::path(draft.config.folder) / path);
      if (is_own && is_named_like_progress(path)) words.push_back(path);
    }
  }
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
    // A file at a fixed path, beside source tables, is more likely looked up than loaded.
    if (drafts.empty() || drafts.front().config.batches.front().is_fixed) {
      const std::vector<Draft> cuts = with_source_tables(draft, survey, options.uncopied);
      drafts.insert(drafts.begin(), cuts.begin(), cuts.end());
    }
    const auto add = [&](const Draft& plain, bool has_targets) {
      if (survey.dbt && !has_targets && !config.setup) {
        if (const auto created = with_warehouse_created(plain, *survey.dbt)) drafts.push_back(*created);
      }
      drafts.push_back(plain);
    };
    const std::optional<Draft> emptied = starting_empty(draft, survey);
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
  std::string dropped_batches;
  for (Draft& draft : drafts_for(first, survey, text, options)) {
    const std::string& input = draft.config.batches.front().input;
    const std::string batches = draft.config.cut                  ? "Source tables were"
                                : draft.config.batches.size() > 1 ? "More batches were"
                                                                  : input + " was";
    if (!dropped.empty() && batches != dropped_batches) draft.notes["batches"].push_back(dropped);
    try {
      return tried(draft, survey, options);
    } catch (const std::runtime_error& error) {
      dropped_batches = batches;
      dropped = fmt::format("{} tried, but {}", batches, error.what());
      // The last draft with no `setup` of init's own is the user's command, whose failure is the one to tell of.
      if (draft.config.setup == config.setup) failure = std::current_exception();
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
