#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "reports/wording.h"

// What every format says of blind spots. The text is raw: a format makes it safe.
namespace rerunproof {

// For a format's first screen: the blind spots that the config does not accept.
struct BlindSpotNotice {
  std::string title;
  std::vector<std::string> spots;  // "name: reason" for the first few, and then a count of the rest.
  std::string advice;              // It leads up to `config_line`.
  std::string config_line;         // Accepts those that are named.
  std::string strictness;          // What `strict: true` does, or would do.
};

// Nothing if every blind spot is accepted.
std::optional<BlindSpotNotice> blind_spot_notice(const Report& report);

// For "Not tested": the accepted ones, and those for which the notice has no room.
std::vector<Remark> remaining_blind_spots(const Report& report);

// "2 blind spots (a, b)", of those that are not accepted. Empty if there are none.
std::string blind_spot_phrase(const Report& report);

}  // namespace rerunproof
