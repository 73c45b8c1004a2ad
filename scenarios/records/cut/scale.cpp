#include "scenarios/records/cut/scale.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "model/text.h"

namespace rerunproof::records {
namespace {

std::optional<long double> number_on_scale(std::string_view text) {
  const std::string digits(trim(text));
  char* end = nullptr;
  const long double number = std::strtold(digits.c_str(), &end);
  return !digits.empty() && *end == '\0' && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

}  // namespace

Scale::Scale(const std::vector<Record>& records, std::size_t column) {
  std::vector<std::string_view> texts;
  for (const Record& record : records) {
    if (!record.values[column].is_null()) texts.push_back(record.values[column].text);
  }
  is_numeric_ = std::ranges::all_of(texts, [](std::string_view text) { return number_on_scale(text).has_value(); });
  if (const std::vector<TimeSpelling> readings = TimeSpelling::fitting(texts, false); !readings.empty())
    time_ = readings.front();
}

std::optional<Scale::Place> Scale::place_of(const RecordValue& value) const {
  if (value.is_null()) return std::nullopt;
  if (time_) {
    std::optional<Instant> time = time_->read(value.text);
    if (!time) time = parse_instant(value.text);
    return time ? std::optional(Place{time->time_since_epoch().count(), ""}) : std::nullopt;
  }
  if (!is_numeric_) return Place{0, value.text};
  const std::optional<long double> number = number_on_scale(value.text);
  return number ? std::optional(Place{*number, ""}) : std::nullopt;
}

}  // namespace rerunproof::records
