#include "reports/render/time_left.h"

#include <fmt/core.h>

namespace rerunproof {
namespace {

using namespace std::chrono_literals;

constexpr auto kShortestSpan = 1s;
constexpr std::uint64_t kFewestSteps = 2;

}  // namespace

std::optional<std::chrono::seconds> time_left(const WorkReading& first, const WorkReading& last, std::uint64_t total) {
  const std::chrono::duration<double> span = last.at - first.at;
  if (last.done >= total || last.done < first.done + kFewestSteps || span < kShortestSpan) return std::nullopt;
  return std::chrono::ceil<std::chrono::seconds>(span * static_cast<double>(total - last.done) /
                                                 static_cast<double>(last.done - first.done));
}

std::string time_left_phrase(std::chrono::seconds left) {
  if (left < 100s) return fmt::format("about {} s left", left.count());
  if (left < 100min) return fmt::format("about {} min left", std::chrono::round<std::chrono::minutes>(left).count());
  return fmt::format("about {:.1f} h left", left / 1.0h);
}

}  // namespace rerunproof
