#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/instant.h"

// New values that look like the samples' own.
namespace rerunproof::records {

inline constexpr Duration one_day = std::chrono::hours(24);

Instant round_down(Instant time, Duration unit);

// How a column spells its dates or times. They are read and written as the wall-clock time of the column's own zone.
class TimeSpelling {
 public:
  // Each spelling that fits all the values: none if they are not times, two if day and month could be either way.
  // Bare numbers count as seconds, milliseconds or microseconds since 1970 only with `epochs`.
  static std::vector<TimeSpelling> fitting(const std::vector<std::string_view>& values, bool epochs);

  std::optional<Instant> read(std::string_view text) const;
  std::string write(Instant time) const;

  Duration unit() const { return unit_; }  // The precision that the values show.
  Duration offset() const { return offset_; }
  // Whether it gives a time of day and no zone, so that it may be read off a clock that changes.
  bool may_be_local() const { return !layout_.empty() && zone_.empty() && unit_ < one_day; }

 private:
  void learn_details(const std::vector<std::string_view>& values);

  std::string layout_;  // For cctz, without the zone. Empty for a count since 1970.
  std::string written_layout_;
  std::string zone_;  // Or the fraction of zeros after a count since 1970.
  Duration offset_{0};
  Duration unit_{1};
  Duration tick_{1};  // Of a count since 1970.
};

// 101 for 101.0 or 101,00, as a data frame saves whole numbers once one is missing. Any other text is left whole.
std::string_view without_zero_fraction(std::string_view text);

// The last run of digits, as a number. A fraction of zeros does not count.
std::optional<std::int64_t> last_number(std::string_view text);

// The text with that number replaced, keeping its zero padding. A text without digits gets some.
std::string with_last_number(std::string_view text, std::int64_t number);

// For each `step` from 1, another value of the same look: order-0012 gives order-0013, and a UUID gives a UUID.
std::string successor(std::string_view text, std::int64_t step);

// The words of a name such as loaded_at, loadedAt or "Loaded at", in lower case.
std::vector<std::string> words_in_name(std::string_view name);

// Whether a name such as loaded_at, loadedAt or "Loaded at" has one of these lower-case words.
bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace rerunproof::records
