#include "scenarios/records/learn/spelling.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "model/text.h"

namespace rerunproof::records {
namespace {
using namespace std::chrono_literals;

constexpr std::string_view digits = "0123456789";
constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t shortest_time = 6;
constexpr std::size_t longest_time = 48;

// Anything else is more likely a code than a date.
constexpr Instant earliest = std::chrono::sys_days(std::chrono::year(1900) / 1 / 1);
constexpr Instant latest = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);

constexpr std::array date_layouts{"%E4Y-%m-%d", "%E4Y/%m/%d", "%E4Y.%m.%d",  "%E4Y_%m_%d",    "%E4Y%m%d",
                                  "%d/%m/%E4Y", "%m/%d/%E4Y", "%d.%m.%E4Y",  "%d-%m-%E4Y",    "%m-%d-%E4Y",
                                  "%d %b %E4Y", "%d-%b-%E4Y", "%d/%m/%y",    "%m/%d/%y",      "%d.%m.%y",
                                  "%d-%b-%y",   "%E4Y-%m",    "%b %d, %E4Y", "%a, %d %b %E4Y"};

struct TimeLayout {
  std::string_view text;
  Duration unit;
};
constexpr std::array<TimeLayout, 12> time_layouts{{{"", one_day},
                                                   {"T%H:%M:%E*S", 1s},
                                                   {" %H:%M:%E*S", 1s},
                                                   {"T%H:%M", 1min},
                                                   {" %H:%M", 1min},
                                                   {" %I:%M:%S %p", 1s},
                                                   {" %I:%M %p", 1min},
                                                   {"T%H%M%S", 1s},
                                                   {"%H%M%S", 1s},
                                                   {"T%H", 1h},
                                                   {"-%H", 1h},
                                                   {"%H", 1h}}};

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

struct Zoned {
  std::string_view time, zone;
  Duration offset{0};
};

Zoned split_zone(std::string_view text) {
  std::size_t start = text.size();
  Duration offset{0};
  const std::size_t sign = text.find_last_of("+-");
  if (text.ends_with('Z')) {
    start -= 1;
  } else if (text.ends_with("UTC") || text.ends_with("GMT")) {
    start -= 3;
  } else if (Instant noon; sign != npos && text.find(':') < sign &&
                           cctz::parse("%H%Ez", "12" + std::string(text.substr(sign)), cctz::utc_time_zone(), &noon)) {
    start = sign;
    offset = Instant(12h) - noon;
  }
  if (start > 0 && start < text.size() && text[start - 1] == ' ') --start;
  return {text.substr(0, start), text.substr(start), offset};
}

std::size_t fraction_digits(std::string_view time) {
  const std::size_t dot = time.rfind('.');
  return dot != npos && time.find(':') < dot ? time.size() - dot - 1 : 0;
}

// The layout, or its relative with unpadded numbers or whole month names, that spells most of the values as they are.
std::string closest_layout(const std::string& layout, const std::vector<std::pair<Instant, std::string>>& values) {
  const auto unpadded = [](std::string text, std::string_view fields) {
    for (const char field : fields) text = replace_all(text, std::string{'%', field}, std::string{'%', '-', field});
    return text;
  };
  const std::string long_months = replace_all(layout, "%b", "%B");
  const std::array candidates{layout,      unpadded(layout, "I"),      unpadded(layout, "dm"), unpadded(layout, "dmHI"),
                              long_months, unpadded(long_months, "dI")};
  return *std::ranges::max_element(candidates, {}, [&](const std::string& candidate) {
    return std::ranges::count_if(values, [&](const auto& value) {
      return cctz::format(candidate, value.first, cctz::utc_time_zone()) == value.second;
    });
  });
}

std::pair<std::size_t, std::size_t> last_digits(std::string_view text) {
  text = without_zero_fraction(text);
  const std::size_t last = text.find_last_of(digits);
  if (last == npos) return {npos, 0};
  const std::size_t first = std::max(text.find_last_not_of(digits, last) + 1, last >= 17 ? last - 17 : 0);
  return {first, last + 1 - first};
}

}  // namespace

std::string_view without_zero_fraction(std::string_view text) {
  const std::size_t point = text.find_first_not_of(digits, text.find_first_not_of(" +-"));
  if (point == npos || point == text.find_first_not_of(" +-") || (text[point] != '.' && text[point] != ','))
    return text;
  const std::string_view fraction = trim(text.substr(point + 1));
  const bool is_thousands = text[point] == ',' && fraction.size() == 3;
  return fraction.empty() || is_thousands || fraction.find_first_not_of('0') != npos ? text : text.substr(0, point);
}

Instant round_down(Instant time, Duration unit) { return time - (time.time_since_epoch() % unit + unit) % unit; }

std::vector<TimeSpelling> TimeSpelling::fitting(const std::vector<std::string_view>& values, bool epochs) {
  std::vector<TimeSpelling> found;
  if (values.empty()) return found;
  const auto consider = [&](TimeSpelling spelling) {
    if (!std::ranges::all_of(values, [&](std::string_view text) { return spelling.read(text).has_value(); })) return;
    spelling.learn_details(values);
    const auto agrees = [&](const TimeSpelling& other) {
      return other.write(latest - 1h) == spelling.write(latest - 1h);
    };
    if (std::ranges::none_of(found, agrees)) found.push_back(std::move(spelling));
  };
  const std::string_view last = without_zero_fraction(trim(values.back()));
  const bool is_number = whole_number(last).has_value();
  TimeSpelling spelling;
  if (epochs && is_number && (last.size() == 10 || last.size() == 13 || last.size() == 16)) {
    spelling.unit_ = spelling.tick_ = last.size() == 10 ? 1s : last.size() == 13 ? 1ms : 1us;
    spelling.zone_ = trim(values.back()).substr(last.size());
    consider(spelling);
    if (!found.empty()) return found;
  }
  if (is_number && last.size() != 8 && last.size() != 10 && last.size() != 14) return found;
  const Zoned zoned = split_zone(last);
  spelling.zone_ = zoned.zone;
  spelling.offset_ = zoned.offset;
  for (const std::string_view date : date_layouts) {
    for (const TimeLayout& time : time_layouts) {
      if ((time.text.starts_with('%') && date != "%E4Y%m%d") || (date == "%E4Y-%m" && !time.text.empty())) continue;
      spelling.layout_ = fmt::format("{}{}", date, time.text);
      spelling.unit_ = time.unit;
      const std::size_t before = found.size();
      Instant ignored;
      if (cctz::parse(spelling.layout_, std::string(zoned.time), cctz::utc_time_zone(), &ignored)) consider(spelling);
      if (found.size() > before) break;
    }
  }
  return found;
}

void TimeSpelling::learn_details(const std::vector<std::string_view>& values) {
  std::size_t fraction = 0;
  bool whole_seconds = true;
  bool whole_days = true;
  std::vector<std::pair<Instant, std::string>> examples;
  for (const std::string_view text : values) {
    const Instant time = *read(text);
    const std::string_view spelt = split_zone(trim(text)).time;
    fraction = std::max(fraction, fraction_digits(spelt));
    whole_seconds = whole_seconds && round_down(time, 1s) == time;
    whole_days = whole_days && round_down(time, one_day) == time;
    if (examples.size() < 64) examples.emplace_back(time, spelt);
  }
  // Digits that are always zero show no precision: the pipeline may well drop them.
  if (!layout_.empty() && !whole_seconds) {
    for (std::size_t digit = 0; digit < fraction && unit_ > 1us; ++digit) unit_ /= 10;
  }
  if (whole_seconds) unit_ = std::max<Duration>(unit_, whole_days ? one_day : 1s);
  const std::string seconds = fraction == 0 ? "%S" : fmt::format("%E{}S", std::min<std::size_t>(fraction, 15));
  if (!layout_.empty()) written_layout_ = closest_layout(replace_all(layout_, "%E*S", seconds), examples);
}

std::optional<Instant> TimeSpelling::read(std::string_view text) const {
  text = trim(text);
  if (text.size() < shortest_time || text.size() > longest_time || text.find('\0') != npos) return std::nullopt;
  std::optional<Instant> time;
  if (layout_.empty()) {
    const std::optional<std::int64_t> ticks = whole_number(without_zero_fraction(text));
    if (ticks && *ticks > 0 && *ticks < latest.time_since_epoch() / tick_) time = Instant(*ticks * tick_);
    return time;
  }
  const Zoned zoned = split_zone(text);
  if (Instant parsed; cctz::parse(layout_, std::string(zoned.time), cctz::utc_time_zone(), &parsed)) {
    time = zoned.zone.empty() ? parsed : parsed - zoned.offset + offset_;
  } else if (layout_.starts_with("%E4Y-%m-%d") && (time = parse_instant(text)) && !zoned.zone.empty()) {
    *time += offset_;  // One column may mix the forms of ISO 8601.
  }
  return time && *time >= earliest && *time < latest ? time : std::nullopt;
}

std::string TimeSpelling::write(Instant time) const {
  time = round_down(time, unit_);
  if (layout_.empty()) return std::to_string(time.time_since_epoch() / tick_) + zone_;
  return cctz::format(written_layout_, time, cctz::utc_time_zone()) + zone_;
}

std::optional<std::int64_t> last_number(std::string_view text) {
  const auto [first, length] = last_digits(text);
  return first == npos ? std::nullopt : whole_number(text.substr(first, length));
}

std::string with_last_number(std::string_view text, std::int64_t number) {
  const auto [first, length] = last_digits(text);
  std::string result(text);
  if (first == npos) return result.insert(std::min(text.find('@'), text.size()), std::to_string(number));
  return result.replace(first, length, fmt::format("{:0{}}", number, length));
}

std::string successor(std::string_view text, std::int64_t step) {
  const bool is_hash = text.size() >= 16 && text.find_first_not_of("0123456789abcdefABCDEF-") == npos &&
                       text.find_first_of("abcdefABCDEF") != npos && text.find('-', text.size() - 8) == npos;
  if (!is_hash) return with_last_number(text, last_number(text).value_or(1) + step);
  std::uint32_t tail = 0;
  std::from_chars(text.data() + text.size() - 8, text.data() + text.size(), tail, 16);
  tail += static_cast<std::uint32_t>(step);
  const bool upper = text.find_first_of("abcdef") == npos;
  return std::string(text.substr(0, text.size() - 8)) +
         (upper ? fmt::format("{:08X}", tail) : fmt::format("{:08x}", tail));
}

std::vector<std::string> words_in_name(std::string_view name) {
  std::string spaced;
  unsigned char previous = 0;
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && std::islower(previous) != 0) spaced += ' ';
    spaced += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    previous = letter;
  }
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::vector<std::string> parts = words_in_name(name);
  return std::ranges::find_first_of(parts, words) != parts.end();
}

}  // namespace rerunproof::records
