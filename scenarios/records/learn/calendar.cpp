#include "scenarios/records/learn/calendar.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"
#include "scenarios/records/learn/dated_path.h"

namespace rerunproof::records {
namespace {
namespace chrono = std::chrono;

constexpr std::string_view kCalendarDigits = "0123456789";

std::optional<Duration> shortest_gap(std::vector<Instant> times) {
  std::ranges::sort(times);
  std::optional<Duration> shortest;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const Duration gap = times[i] - times[i - 1];
    if (gap > Duration::zero() && (!shortest || gap < *shortest)) shortest = gap;
  }
  return shortest;
}

bool starts_a_month(Instant time) {
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  return day == time && chrono::year_month_day(day).day() == chrono::day(1);
}

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_digit(char letter) { return kCalendarDigits.find(letter) != std::string_view::npos; }

}  // namespace

Calendar::Calendar(const std::vector<BatchSpec>& batches) : batches_(batches), newest_(batches.size() - 1) {
  learn_id_times();
  if (ids_are_times()) return;
  std::vector<Instant> clocks;
  for (const BatchSpec& batch : batches) {
    if (batch.at) clocks.push_back(*batch.at);
  }
  step_ = shortest_gap(clocks).value_or(one_day);
  for (std::size_t batch = 0; batch < batches.size(); ++batch) {
    starts_.push_back(Instant() - static_cast<int>(newest_ - batch) * step_);
  }
}

// The time is what lies from an id's first digit to its last.
void Calendar::learn_id_times() {
  std::vector<std::string_view> middles;
  for (const BatchSpec& batch : batches_) {
    const std::size_t first = batch.id.find_first_of(kCalendarDigits);
    if (first == std::string::npos) return;
    const std::size_t end = batch.id.find_last_of(kCalendarDigits) + 1;
    middles.push_back(std::string_view(batch.id).substr(first, end - first));
    id_prefix_ = batch.id.substr(0, first);
    id_suffix_ = batch.id.substr(end);
  }
  // If day and month could be either way round, both readings give unused ids: take the one with less time between.
  std::optional<Duration> shortest;
  for (const TimeSpelling& spelling : TimeSpelling::fitting(middles, false)) {
    std::vector<Instant> times;
    for (const std::string_view middle : middles) times.push_back(*spelling.read(middle));
    const Duration gap = shortest_gap(times).value_or(one_day);
    if (shortest && gap >= *shortest) continue;
    shortest = step_ = gap;
    id_spelling_ = spelling;
    starts_ = times;
  }
  if (!id_spelling_) return;
  newest_ = static_cast<std::size_t>(std::ranges::max_element(starts_) - starts_.begin());
  const bool names_no_day = id_spelling_->write(starts_[newest_]) == id_spelling_->write(starts_[newest_] + one_day);
  monthly_ = std::ranges::all_of(starts_, starts_a_month) && (starts_.size() > 1 || names_no_day);
  if (monthly_) step_ = 31 * one_day;
}

Instant Calendar::start(int period) const {
  if (!monthly_) return starts_[newest_] + period * step_;
  return chrono::sys_days(chrono::year_month_day(chrono::floor<chrono::days>(starts_[newest_])) +
                          chrono::months(period));
}

std::string Calendar::id(int period, int serial) const {
  if (id_spelling_) return id_prefix_ + id_spelling_->write(start(period)) + id_suffix_;
  std::string id = batches_.back().id;
  for (std::int64_t step = 1; serial > 0; ++step) {
    id = successor(batches_.back().id, step);
    if (std::ranges::find(batches_, id, &BatchSpec::id) == batches_.end()) --serial;
  }
  return id;
}

std::optional<Instant> Calendar::at(int period) const {
  const std::optional<Instant>& newest = batches_[newest_].at;
  return newest ? std::optional(*newest + (start(period) - start(0))) : std::nullopt;
}

std::optional<Instant> Calendar::landmark(std::size_t batch) const {
  return batches_[batch].at || !ids_are_times() ? batches_[batch].at : starts_[batch];
}

std::optional<std::string> with_other_id(const std::string& text, const std::string& old_id, const std::string& id) {
  if (old_id.empty()) return std::nullopt;
  // The id 3 is in day3.csv, but not in day13.csv; the id a is not in data.csv.
  const auto runs_on = [](char inside, char outside) {
    return is_alphanumeric(inside) && is_alphanumeric(outside) && is_digit(inside) == is_digit(outside);
  };
  for (std::size_t at = text.rfind(old_id); at != std::string::npos; at = text.rfind(old_id, at - 1)) {
    const std::size_t end = at + old_id.size();
    const bool joined =
        (at > 0 && runs_on(old_id.front(), text[at - 1])) || (end < text.size() && runs_on(old_id.back(), text[end]));
    if (!joined) return text.substr(0, at) + id + text.substr(end);
    if (at == 0) break;
  }
  return std::nullopt;
}

std::string input_for(const std::string& id, const BatchSpec& pattern, const std::vector<BatchSpec>& batches) {
  if (const auto sample = std::ranges::find(batches, id, &BatchSpec::id); sample != batches.end()) return sample->input;
  if (const auto path = with_other_id(pattern.input, pattern.id, id)) return *path;
  const auto plain = [](std::string text, bool keep_dashes) {
    std::erase_if(text, [&](char letter) { return !is_alphanumeric(letter) && !(keep_dashes && letter == '-'); });
    return text;
  };
  if (const auto path = with_other_id(pattern.input, plain(pattern.id, false), plain(id, false))) return *path;
  if (const auto path = with_digits_of(pattern.input, pattern.id, id); path && path != pattern.input) return *path;
  const std::size_t dot = std::min(pattern.input.find('.', pattern.input.rfind('/') + 2), pattern.input.size());
  return pattern.input.substr(0, dot) + "-" + plain(id, true) + pattern.input.substr(dot);
}

}  // namespace rerunproof::records
