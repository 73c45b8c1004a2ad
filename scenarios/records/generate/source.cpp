#include "scenarios/records/generate/source.h"

#include <fmt/core.h>

#include "scenarios/mismatch.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

struct Probe {
  DraftSeries draft;
  std::shared_ptr<const History> history;
};

Probe try_on_time(const Profile& profile, const Features& features, const Oracle& oracle) {
  const DraftSeries tame = probed_draft(profile, features);
  if (tame.empty()) throw CannotGenerate("no new key can be made from the columns of `records.key`");
  return {tame, oracle.clean(after_samples(oracle.config(), batches_of(profile, tame)))};
}

std::optional<std::string> why_unusable(const History& history, const Oracle& oracle) {
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const Exit& exit = history.results[step].exit;
    if (exit.succeeded) continue;
    const Batch& batch = history.scenario.batches[history.scenario.steps[step].batch];
    return fmt::format("the pipeline does not take a plain generated batch ({} at {}): {}", batch.id, batch.input,
                       exit.timed_out ? "it times out" : fmt::format("exit {}", exit.status));
  }
  if (!same_state(*history.last_state(), *oracle.clean_run().last_state())) return std::nullopt;
  return "generated batches change nothing; the pipeline may not be reading {input}";
}

}  // namespace

DraftSeries probed_draft(const Profile& profile, const Features& features) {
  std::uint64_t turn = 0;
  return on_time(profile, compose_draft(profile, features, 100, [&](std::uint64_t bound) { return ++turn % bound; }));
}

Source probe_source(const Oracle& oracle) {
  Source source{profile_of(oracle), all_features()};
  Probe probe = try_on_time(*source.profile, source.features, oracle);
  const bool takes_all = probe.history->succeeded();
  if (!takes_all) {
    source.features.clear();
    probe = try_on_time(*source.profile, {}, oracle);
  }
  source.unusable = why_unusable(*probe.history, oracle);
  if (unrefused_batch(*probe.history, oracle)) source.unrefused.push_back(probe.draft);
  if (takes_all || source.unusable) return source;
  for (const Feature feature : all_features()) {
    source.features.insert(feature);
    if (!applies(*source.profile, feature)) continue;
    probe = try_on_time(*source.profile, source.features, oracle);
    if (probe.history->succeeded()) continue;
    source.features.erase(feature);
    if (unrefused_batch(*probe.history, oracle)) source.unrefused.push_back(probe.draft);
    source.notes.push_back(fmt::format("The pipeline fails on {} even when all is on time, so that was not generated.",
                                       words_for(feature)));
  }
  return source;
}

Source source_for(const Oracle& oracle) {
  Source source = probe_source(oracle);
  if (source.unusable) throw CannotGenerate(*source.unusable);
  return source;
}

std::optional<Violation> unrefused_batch(const History& history, const Oracle& oracle) {
  const Config& config = oracle.config();
  // Rows that are in their source tables cannot be refused as a whole by a pipeline that builds one table at a time.
  const bool may_stop_midway = config.cut && config.cut->file.empty() && config.promises.atomic != Atomic::Together;
  if (may_stop_midway || config.waive.contains("atomicity") || !history.fired()) return std::nullopt;
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const std::string& id = history.scenario.batches[history.scenario.steps[step].batch].id;
    std::optional<Violation> violation = changed_by_failure(history.results[step], "Batch " + id, oracle);
    if (!violation) continue;
    violation->step = step;
    return violation;
  }
  return std::nullopt;
}

std::optional<Unmet> needs_records(const Config& config, const Abilities&) {
  if (config.records) return std::nullopt;
  return Unmet{"the config does not describe the records", "records: {key: [COLUMN], version: COLUMN}"};
}

Plan plan_or_skip(const std::function<Plan()>& make) {
  try {
    return make();
  } catch (const CannotGenerate& reason) {
    return {.unmet = Unmet{reason.what()}};
  }
}

}  // namespace rerunproof::records
