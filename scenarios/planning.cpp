#include "scenarios/planning.h"

#include <algorithm>

#include "model/text.h"
#include "scenarios/generated.h"

namespace rerunproof {
namespace {

bool has_inputs(const Config& config) {
  return std::any_of(config.batches.begin(), config.batches.end(),
                     [](const BatchSpec& batch) { return !batch.input.empty(); });
}

std::optional<Unmet> unless_claimed(contract::Capability capability, const Config& config) {
  if (!config.certify || config.certify->claims(capability)) return std::nullopt;
  return Unmet{"the publisher does not claim the capability " + name_of(capability),
               "certify: {capabilities: [" + name_of(capability) + "]}"};
}

const Unmet kNoInput = {"no batch has an input", "batches: [{id: first, input: data/first.jsonl}]"};

}  // namespace

Scenario after_batches(const Oracle& oracle, std::size_t count) {
  Scenario scenario = oracle.clean_run().scenario;
  scenario.steps.resize(count);
  return scenario;
}

Scenario in_order(const Oracle& oracle, const std::vector<std::size_t>& order) {
  Scenario scenario = after_batches(oracle, 0);
  for (const std::size_t batch : order) scenario.steps.push_back({.batch = batch});
  return scenario;
}

bool is_unmixed(const Scenario& scenario) {
  std::size_t next = 0;
  std::size_t departures = 0;
  for (const Step& step : scenario.steps) {
    if (!scenario.batches[step.batch].files.empty()) return false;
    if (step.kind != StepKind::Run) continue;
    if (step.fault || step.damage || step.batch < next) ++departures;
    if (!step.damage) next = std::max(next, step.batch + 1);
  }
  const auto reuses_an_id = [&](const Step& step) {
    const auto has_its_id = [&](const Batch& batch) { return batch.id == scenario.batches[step.batch].id; };
    return std::any_of(scenario.batches.begin(), scenario.batches.begin() + static_cast<std::ptrdiff_t>(step.batch),
                       has_its_id);
  };
  return departures +
             static_cast<std::size_t>(std::count_if(scenario.steps.begin(), scenario.steps.end(), reuses_an_id)) <=
         1;
}

bool is_within_lateness(const Oracle& oracle, const std::vector<Batch>& order) {
  const std::optional<Duration>& limit = oracle.config().promises.max_lateness;
  if (!limit) return true;
  std::vector<Batch> earlier;
  for (const Batch& batch : order) {
    if (!earlier.empty()) {
      const std::optional<Duration> behind = lateness(oracle, batch, earlier);
      if (!behind || *behind > *limit) return false;
    }
    earlier.push_back(batch);
  }
  return true;
}

bool may_go_back(const Promises& promises) {
  return promises.on_late == OnLate::Apply && !promises.max_lateness && promises.order == BatchOrder::Any;
}

bool keeps_arrival_order(const Scenario& scenario) {
  std::ptrdiff_t newest = 0;
  for (const Step& step : scenario.steps) {
    if (step.fault.kind == FaultKind::Pause && step.fault.other_batch != step.batch) return false;
    // A reused id has the place of its first content, and a damaged batch is never published.
    const std::ptrdiff_t place =
        std::ranges::find(scenario.batches, scenario.batches[step.batch].id, &Batch::id) - scenario.batches.begin();
    if (place < newest) return false;
    if (!step.damage) newest = place;
  }
  return true;
}

bool is_within_order(const Config& config, const Scenario& scenario) {
  return config.promises.order == BatchOrder::Any || keeps_arrival_order(scenario);
}

std::optional<Unmet> reuse_is_moot(const Config& config) {
  if (auto unclaimed = unless_claimed(contract::Capability::IdReuse, config)) return unclaimed;
  if (!has_inputs(config)) return kNoInput;
  if (config.promises.on_reuse != OnReuse::Either) return std::nullopt;
  const char* promise = "promises: {on_reuse: reject}";
  if (config.promises.order == BatchOrder::Arrival)
    return Unmet{"under `order: arrival` other content may rightly be kept as a later change", promise};
  if (config.deliver) return Unmet{"`deliver` would add the other content beside the old", promise};
  if (cut_delivers(config)) return Unmet{"`cut` would add the other content beside the old", promise};
  if (!mentions(config, "batch")) return Unmet{"the command is not given {batch}", promise};
  return std::nullopt;
}

Batch with_content_of(Batch batch, const Batch& other) {
  batch.sample = other.sample;
  batch.files = other.files;
  return batch;
}

std::optional<Unmet> damage_is_moot(const Config& config) {
  if (auto unclaimed = unless_claimed(contract::Capability::Manifest, config)) return unclaimed;
  if (config.deliver) return Unmet{"with `deliver` the pipeline reads source tables, not files", "run: load {input}"};
  if (config.cut && config.cut->file.empty() && !config.extract)
    return Unmet{"the pipeline reads source tables, not files"};
  if (!has_inputs(config) && !config.extract) return kNoInput;
  return std::nullopt;
}

std::vector<DamageKind> damage_kinds(const Config& config) {
  if (config.manifest.empty()) return {DamageKind::Delete};
  return {DamageKind::Delete, DamageKind::Cut, DamageKind::Alter, DamageKind::DropManifest, DamageKind::Stray};
}

}  // namespace rerunproof
