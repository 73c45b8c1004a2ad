#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/check.h"

// Parts that several checks' plans share.
namespace rerunproof {

// The config's batches, with a step for each of the first `count`.
Scenario after_batches(const Oracle& oracle, std::size_t count);

// The config's batches, run in this order.
Scenario in_order(const Oracle& oracle, const std::vector<std::size_t>& order);

// Whether it uses only the config's batches, and at most one step that a clean run would not take, retries aside.
bool is_unmixed(const Scenario& scenario);

// Whether the batches may be run in this order, by `promises.max_lateness`.
bool is_within_lateness(const Oracle& oracle, const std::vector<Batch>& order);

// Whether an older batch may be run for the first time after any newer one.
bool may_go_back(const Promises& promises);

// Whether no step goes back to a batch before the newest so far, or runs beside another batch.
bool keeps_arrival_order(const Scenario& scenario);

// Whether `promises.order` lets the scenario be played.
bool is_within_order(const Config& config, const Scenario& scenario);

// Why reusing an id would show nothing about this pipeline.
std::optional<Unmet> reuse_is_moot(const Config& config);

// The batch's id and place, with another batch's input.
Batch with_content_of(Batch batch, const Batch& other);

// Why damaging an input would show nothing about this pipeline.
std::optional<Unmet> damage_is_moot(const Config& config);

// Deleting a file; with a manifest, every other kind too.
std::vector<DamageKind> damage_kinds(const Config& config);

}  // namespace rerunproof
