#include "scenarios/faults/faults.h"

#include <algorithm>

#include "model/target_kind.h"

namespace rerunproof {
namespace {
using enum FaultKind;

bool has_files_on_disk(const TargetSpec& target) { return !disk_paths(target).empty(); }

// Each of these points costs a run and its retry, for each workload.
Fault at_a_few_points(FaultKind kind, const PlanOptions& options) { return {kind, Aim::Few, options.light ? 1U : 2U}; }

Fault lasting(Fault fault) {
  fault.lasting = true;
  return fault;
}

}  // namespace

FaultSample kills(const PlanOptions& options) {
  constexpr std::uint64_t kStates = 8;
  constexpr std::uint64_t kLightStates = 3;
  return {.faults = {{Kill, Aim::Everywhere}}, .paired = {{Kill, Aim::Few, options.light ? kLightStates : kStates}}};
}

FaultSample signals(const PlanOptions& options) {
  constexpr std::uint64_t kMany = 12;
  constexpr std::uint64_t kFew = 4;
  constexpr std::uint64_t kLight = 2;
  const std::vector<Fault> paired = {at_a_few_points(Terminate, options)};
  if (options.light) {
    const Fault term = {Terminate, Aim::Few, kLight};
    return {{term, {Interrupt, Aim::Few, kLight}, {KillParent, Aim::Few, kLight}, {KillChild, Aim::Spread}},
            {term},
            {term},
            paired};
  }
  return {.faults = {{Terminate, Aim::Spread, kMany},
                     {Interrupt, Aim::Few, kFew},
                     {KillParent, Aim::Few, kFew},
                     {KillChild, Aim::Spread, kMany}},
          .further = {{Terminate, Aim::Spread}, {KillChild, Aim::Spread}},
          .paired = paired};
}

// A child that only reads has no point of its own but its output.
FaultSample dead_readers(const PlanOptions& options) {
  constexpr std::uint64_t kOutputsOfAProgram = 3;
  return {.faults = {{KillReader, Aim::Spread, options.light ? 1 : kOutputsOfAProgram}}};
}

// A disk stays full and a bad sector passes, so those two get the most points.
FaultSample disk_errors(const PlanOptions& options) {
  constexpr std::uint64_t kMany = 32;
  constexpr std::uint64_t kFew = 3;
  constexpr std::uint64_t kLight = 2;
  const std::vector<Fault> paired = {lasting(at_a_few_points(NoSpace, options)), at_a_few_points(IoError, options)};
  if (options.light) {
    const Fault full_disk = lasting({NoSpace, Aim::Few, kLight});
    return {{full_disk, {IoError, Aim::Spread}}, {full_disk}, {full_disk}, paired};
  }
  const Aim rarer = options.exhaustive ? Aim::Spread : Aim::Few;
  return {.faults = {lasting({NoSpace, Aim::Spread, kMany}),
                     {IoError, Aim::Spread, kMany},
                     {NoSpace, rarer, kFew},
                     lasting({IoError, rarer, kFew})},
          .further = {lasting({NoSpace, Aim::Spread}), {IoError, Aim::Spread}},
          .paired = paired};
}

FaultSample dropped_connections(const PlanOptions& options) {
  constexpr std::uint64_t kDropped = 24;
  constexpr std::uint64_t kRefused = 12;
  constexpr std::uint64_t kOutages = 3;
  constexpr std::uint64_t kFirstAndLast = 2;
  const Fault each_kind = {Disconnect, Aim::Spread};
  const Fault ends = {Disconnect, Aim::Few, kFirstAndLast};
  const std::vector<Fault> paired = {at_a_few_points(Disconnect, options)};
  if (options.light) return {{each_kind, {Unavailable, Aim::Few, kFirstAndLast}}, {ends}, {ends}, paired};
  // Most clients try again by themselves, so only an outage shows what the pipeline does when they give up.
  return {.faults = {{Disconnect, Aim::Spread, kDropped},
                     {Unavailable, Aim::Spread, kRefused},
                     lasting({Disconnect, Aim::Few, kOutages})},
          .elsewhere = {each_kind, {Unavailable, Aim::Spread}},
          .further = {each_kind},
          .paired = paired};
}

FaultSample power_cuts(const PlanOptions& options) {
  FaultSample sample;
  for (const PowerLoss loss : {PowerLoss::Everything, PowerLoss::Contents, PowerLoss::Names, PowerLoss::OtherFiles}) {
    sample.faults.push_back({.kind = PowerCut, .aim = Aim::Everywhere, .loss = loss});
    sample.paired.emplace_back(at_a_few_points(PowerCut, options)).loss = loss;
  }
  return sample;
}

FaultSample failed_side_effects(const PlanOptions& /*options*/) { return {.faults = {Fault{SideEffects}}}; }

std::optional<Unmet> needs_of_disk_errors(const Config& config, const Abilities& /*abilities*/) {
  if (config.extract || std::ranges::any_of(config.targets, has_files_on_disk)) return std::nullopt;
  return Unmet{"every target is a server, whose disk the harness cannot fail", "targets: [{files: out/}]"};
}

std::optional<Unmet> needs_of_dropped_connections(const Config& config, const Abilities& /*abilities*/) {
  if (has_proxies(config)) return std::nullopt;
  return Unmet{"no target or source is reached through a connection that the harness relays",
               "sources: {api: {http: COMMAND}}"};
}

std::optional<Unmet> needs_of_power_cuts(const Config& config, const Abilities& /*abilities*/) {
  if (!config.promises.durable) return Unmet{"durability is not promised", "promises: {durable: true}"};
  const auto is_a_server = [](const SourceSpec& source) { return !source.command; };
  if (std::ranges::any_of(config.sources, is_a_server))
    return Unmet{"a source is a server, whose power the harness cannot cut"};
  if (std::ranges::all_of(config.targets, has_files_on_disk)) return std::nullopt;
  return Unmet{"a server's durability is its own, and the harness cannot cut its power", "targets: [{sqlite: FILE}]"};
}

}  // namespace rerunproof
