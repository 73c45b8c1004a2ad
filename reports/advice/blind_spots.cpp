#include "reports/advice/blind_spots.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kInNotice = 5;
constexpr std::size_t kInPhrase = 3;

std::vector<BlindSpot> unaccepted(const Report& report) {
  std::vector<BlindSpot> spots = report.blind_spots;
  std::erase_if(spots, [](const BlindSpot& spot) { return spot.accepted; });
  return spots;
}

// A YAML key that matches the name. What a report cannot print as it is becomes a wildcard.
std::string config_key(std::string name) {
  if (printable(name) != name) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '*');
  }
  return "'" + replace_all(name, "'", "''") + "'";
}

}  // namespace

Section blind_spot_section(const Report& report) {
  using enum Element::Kind;
  const std::vector<BlindSpot> spots = unaccepted(report);
  if (spots.empty()) return {};
  Element list{Items};
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < std::min(spots.size(), kInNotice); ++i) {
    list.lines.push_back(spots[i].name + ": " + spots[i].reason);
    // Two kinds may share a name, and YAML allows a key only once.
    const std::string entry = config_key(spots[i].name) + ": why it is harmless";
    if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
  }
  if (spots.size() > kInNotice)
    list.lines.push_back(with_commas(spots.size() - kInNotice) + " more are under \"Not tested\" in the report.");
  return {count_of(spots.size(), "blind spot") + ": neither reset nor compared",
          {list,
           element_of(Advice,
                      fmt::format("If {} harmless, say why in the config:", spots.size() == 1 ? "it is" : "they are")),
           element_of(Command, "blind_spots: {" + join(entries, ", ") + "}"),
           element_of(Advice, report.strict ? "This run is strict, so it cannot pass until then."
                                            : "Set `strict: true` to make a blind spot exit 3 until it is accepted.")}};
}

std::vector<Remark> remaining_blind_spots(const Report& report) {
  std::vector<Remark> remarks;
  std::size_t open = 0;
  for (const BlindSpot& spot : report.blind_spots) {
    if (spot.accepted) {
      remarks.push_back({spot.name, "accepted as a blind spot: " + spot.reason});
    } else if (++open > kInNotice) {
      remarks.push_back({spot.name, "not seen: " + spot.reason});
    }
  }
  return remarks;
}

std::string blind_spot_phrase(const Report& report) {
  const std::vector<BlindSpot> spots = unaccepted(report);
  if (spots.empty()) return "";
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(spots.size(), kInPhrase); ++i) names.push_back(spots[i].name);
  if (spots.size() > kInPhrase) names.emplace_back("...");
  return fmt::format("{} ({})", count_of(spots.size(), "blind spot"), join(names, ", "));
}

}  // namespace rerunproof
