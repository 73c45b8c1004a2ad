#include <algorithm>

#include "scenarios/oracles/expectations.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::uint64_t kErrors = 32;
constexpr std::uint64_t kFewErrors = 3;
constexpr std::uint64_t kLightErrors = 2;

std::optional<Unmet> needs_of_io_error(const Config& config, const Abilities& /*abilities*/) {
  const auto is_files = [](const TargetSpec& target) { return !disk_paths(target).empty(); };
  if (config.extract || std::ranges::any_of(config.targets, is_files)) return std::nullopt;
  return Unmet{"every target is a server, whose disk the harness cannot fail", "targets: [{files: out/}]"};
}

Plan plan_io_error(const Oracle& oracle, const PlanOptions& options) {
  using enum FaultKind;
  // A disk stays full and a bad sector passes, so those two get the most points.
  if (options.light) {
    const Fault full_disk = {.kind = NoSpace, .aim = Aim::Few, .limit = kLightErrors, .lasting = true};
    return retried_faults(oracle, options, StepKind::RetryIfFailed,
                          {{full_disk, {IoError, Aim::Spread}}, {full_disk}, {full_disk}});
  }
  const Aim rarer = options.exhaustive ? Aim::Spread : Aim::Few;
  const std::vector<Fault> faults = {{.kind = NoSpace, .aim = Aim::Spread, .limit = kErrors, .lasting = true},
                                     {.kind = IoError, .aim = Aim::Spread, .limit = kErrors},
                                     {.kind = NoSpace, .aim = rarer, .limit = kFewErrors},
                                     {.kind = IoError, .aim = rarer, .limit = kFewErrors, .lasting = true}};
  const std::vector<Fault> further = {{.kind = NoSpace, .aim = Aim::Spread, .lasting = true}, {IoError, Aim::Spread}};
  return retried_faults(oracle, options, StepKind::RetryIfFailed, {.faults = faults, .further = further});
}

Judgement judge_io_error(const History& history, const Oracle& oracle) {
  return broken_rule("io-error", history, oracle);
}

}  // namespace

extern const Check kIoError = {.id = "io-error",
                               .needs = needs_of_io_error,
                               .plan = plan_io_error,
                               .judge = judge_io_error,
                               .phase = Phase::Samples};

}  // namespace rerunproof::checks
