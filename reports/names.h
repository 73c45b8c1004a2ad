#pragma once

#include <array>
#include <string>
#include <string_view>

#include "model/report.h"

// What report.json calls each enumerator, in the order of its enum.
namespace rerunproof {

constexpr std::array<std::string_view, 3> names_of(Verdict) { return {"pass", "fail", "inconclusive"}; }
constexpr std::array<std::string_view, 5> names_of(Status) {
  return {"pass", "fail", "inconclusive", "skipped", "waived"};
}
constexpr std::array<std::string_view, 5> names_of(Seen) {
  return {"untested", "before", "after", "partial", "unreadable"};
}
constexpr std::array<std::string_view, 4> names_of(Healing) { return {"untested", "healed", "wrong", "stuck"}; }
constexpr std::array<std::string_view, 5> names_of(Standing) { return {"new", "worse", "known", "fixed", "untried"}; }
constexpr std::array<std::string_view, 2> names_of(Volatility) { return {"clock", "surrogate"}; }
constexpr std::array<std::string_view, 5> names_of(BlindSpot::Kind) {
  return {"server", "empty-target", "unread-file", "unread-table", "process"};
}

template <typename Enum>
std::string name_of(Enum value) {
  return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

}  // namespace rerunproof
