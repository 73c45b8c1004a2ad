#include "scenarios/check.h"

namespace rerunproof {

// Each is defined in its own file under checks/.
namespace checks {
extern const Check kDeterminism, kReplay, kAtomicity, kRecovery, kWatermark, kRawDamage, kIdReuse, kLateBatch,
    kSequences, kRebatch, kIsolation, kClock, kInterrupt, kIoError, kSideEffect, kOverlap, kAttempts, kSchemaDrift,
    kPowerLoss, kModel, kCompleteness, kConnection, kExpect, kRebuild, kUpgrade, kSourceChange;
}  // namespace checks

const std::vector<Check>& all_checks() {
  using namespace checks;
  static const std::vector<Check> all = {
      kDeterminism, kReplay,     kAtomicity,    kRecovery,     kWatermark, kRawDamage,   kIdReuse,
      kLateBatch,   kSequences,  kCompleteness, kRebatch,      kIsolation, kClock,       kInterrupt,
      kIoError,     kConnection, kSideEffect,   kOverlap,      kAttempts,  kSchemaDrift, kPowerLoss,
      kExpect,      kRebuild,    kUpgrade,      kSourceChange, kModel};
  return all;
}

std::vector<std::string> check_ids() {
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) ids.emplace_back(check.id);
  return ids;
}

}  // namespace rerunproof
