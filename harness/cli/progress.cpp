#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/console.h"
#include "reports/safe_text.h"
#include "reports/wording.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kRedrawPause = 80ms;
constexpr auto kShortestLogPause = 5s;
constexpr auto kLongestLogPause = 120s;  // CI services end a job that stays silent for long.
constexpr std::size_t kBarWidth = 20;
constexpr const char* kClearLine = "\r\x1b[K";

std::string bar(std::uint64_t done, std::uint64_t total) {
  if (total == 0) return "";
  const std::size_t filled = std::min(done, total) * kBarWidth / total;
  return "[" + std::string(filled, '=') + std::string(kBarWidth - filled, ' ') + "] ";
}

std::string log_line(const std::string& text) { return without_log_commands("rerunproof: " + printable(text)) + "\n"; }

}  // namespace

ProgressDisplay::ProgressDisplay() : width_(terminal_width(STDERR_FILENO)) {}

ProgressDisplay::~ProgressDisplay() {
  if (!drawn_.empty()) std::fputs(kClearLine, stderr);
}

void ProgressDisplay::update(const std::string& phase, std::uint64_t done, std::uint64_t total) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  const PhaseReadings& readings = record(phase, {now, done});
  if (now < next_due_ && (width_ == 0 || phase == phase_)) return;
  phase_ = phase;

  const Clock::duration elapsed = now - started_;
  const std::string count = total == 0 ? "" : fmt::format(" {}/{}", with_commas(done), with_commas(total));
  const auto left = time_left(readings.first, readings.last, total);
  const std::string text = fmt::format("{}{} ({} s{})", name_without_secrets(phase), count, elapsed / 1s,
                                       left ? ", " + time_left_phrase(*left) : "");
  if (width_ > 0) {
    drawn_ = printable(bar(done, total) + text, width_ - 1);
    std::fputs((kClearLine + drawn_).c_str(), stderr);
    next_due_ = now + kRedrawPause;
  } else {
    std::fputs(log_line(text).c_str(), stderr);
    next_due_ = now + std::clamp<Clock::duration>(elapsed, kShortestLogPause, kLongestLogPause);
  }
}

void ProgressDisplay::announce(const std::string& text) {
  const std::lock_guard lock(mutex_);
  std::fputs(((drawn_.empty() ? "" : kClearLine) + log_line(name_without_secrets(text)) + drawn_).c_str(), stderr);
}

const ProgressDisplay::PhaseReadings& ProgressDisplay::record(const std::string& phase, const WorkReading& reading) {
  PhaseReadings& readings = readings_.try_emplace(phase, PhaseReadings{reading, reading}).first->second;
  // A phase that comes round again counts from the start again.
  if (reading.done <= readings.first.done && reading.done < readings.last.done) readings.first = reading;
  readings.last = reading;
  return readings;
}

}  // namespace rerunproof::cli
