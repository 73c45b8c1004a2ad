#include "model/random_names.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::string_view kTempPrefix = "tmp";
constexpr std::size_t kTempSuffixLength = 8;  // As Python's tempfile makes them.
constexpr std::string_view kUuidPattern = "ffffffff-ffff-ffff-ffff-ffffffffffff";
constexpr std::size_t kDateLength = 8;
constexpr std::size_t kShortestRandomNumber = 5;
constexpr std::size_t kShortestHexId = 4;
constexpr std::size_t kLongestHexWord = 5;  // Such as "feed" and "added".

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_hex_digit(char letter) { return std::isxdigit(static_cast<unsigned char>(letter)) != 0; }
bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_all_digits(std::string_view word) { return std::ranges::all_of(word, is_decimal_digit); }

// The digits with which a text starts, and any single separators between them.
std::string_view joined_run(std::string_view text, bool (*is_digit)(char), std::string_view separators = {}) {
  std::size_t size = 0;
  while (size < text.size()) {
    const bool joins = size > 0 && separators.find(text[size]) != std::string_view::npos && size + 1 < text.size() &&
                       is_digit(text[size + 1]);
    if (!is_digit(text[size]) && !joins) break;
    ++size;
  }
  return text.substr(0, size);
}

// In a pattern, 9 stands for a digit, f for a hexadecimal one, and - for any sign.
bool starts_with_pattern(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char letter, char wanted) {
    if (wanted == '9') return is_decimal_digit(letter);
    if (wanted == 'f') return is_hex_digit(letter);
    return wanted == '-' ? !is_alphanumeric(letter) && letter != '/' : letter == wanted;
  });
}

bool looks_random(std::string_view word) {
  if (word.size() < kShortestRandomNumber || std::ranges::none_of(word, is_decimal_digit)) return false;
  if (!is_all_digits(word)) {
    // Digits at the end alone make a name such as batch12.
    const std::string_view end = word.substr(word.find_first_of("0123456789"));
    return !is_all_digits(end) || end.size() >= kShortestRandomNumber || std::ranges::all_of(word, is_hex_digit);
  }
  if (word.size() == kDateLength) return !word.starts_with("19") && !word.starts_with("20");
  return word.size() > kDateLength || !word.starts_with("00");
}

// How much of the start of some text is random.
std::size_t random_length(std::string_view text) {
  for (const std::string_view pattern : {kUuidPattern, {"9999-99-99T99-99-99"}, {"9999-99-99-99-99-99"}}) {
    if (starts_with_pattern(text, pattern)) return pattern.size();
  }
  const std::string_view word = joined_run(text, is_alphanumeric);
  return looks_random(word) ? word.size() : 0;
}

bool starts_with_temp_name(std::string_view text) {
  if (!text.starts_with(kTempPrefix)) return false;
  text.remove_prefix(kTempPrefix.size());
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_")).size() == kTempSuffixLength;
}

bool is_listed_in(std::string_view list, const std::string& word) {
  return (" " + std::string(list) + " ").find(" " + word + " ") != std::string::npos &&
         word.find(' ') == std::string::npos;
}

// Only a list can tell an extension from random letters. Any other ending counts as part of the name.
bool is_extension_word(const std::string& word) {
  constexpr std::string_view kExtensions =
      "arrow avro backup bak bin block cache cfg checkpoint ckpt commit committed compacted complete completed conf "
      "config copy crc crdownload csv dat data db dbtmp ddb delta deltacommit done download duckdb dump err failed "
      "feather finished flag geojson gz gzip html idx incomplete index inflight ini inprogress ipc jar joblib journal "
      "json jsonl key lance lck loaded lock lockfile log manifest mark marker md meta metadata msgpack ndjson new "
      "next npy npz ods offset ok old orc orig out parquet part partial pb pdf pending pickle pid pkl png pq prev "
      "processed processing progress properties psv published puffin py pyc raw ready rej replacecommit requested "
      "running save schema sent sh shm snappy sql sqlite stage staged staging stamp started state status success svg "
      "swap swp tab tar temp temporary tgz tmp toml tsv txt uploading wal watermark work working writing xls xlsx xml "
      "xz yaml yml zip zst zstd";
  return is_listed_in(kExtensions, word);
}

bool is_part_of_a_date(std::string_view word) {
  constexpr std::string_view kWords =
      "jan feb mar apr may jun jul aug sep oct nov dec january february march april june july august september october "
      "november december mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday am pm";
  return is_listed_in(kWords, lower_case(word));
}

bool is_in_a_name_word(char letter) { return is_alphanumeric(letter) || static_cast<signed char>(letter) < 0; }

}  // namespace

std::string without_stamps(std::string_view name, bool is_leftover) {
  const std::ptrdiff_t fewest_digits = is_leftover ? 3 : 9;
  const std::ptrdiff_t fewest_hex_digits = is_leftover ? 8 : 16;
  std::string steady;
  for (std::size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    const bool starts_a_word = at == 0 || std::isalnum(static_cast<unsigned char>(name[at - 1])) == 0;
    const std::string_view hex = starts_a_word ? joined_run(rest, is_hex_digit, "-") : "";
    const std::string_view number = joined_run(rest, is_decimal_digit, "-_:.T");
    const bool is_id = hex.size() > number.size() && std::ranges::any_of(hex, is_decimal_digit) &&
                       std::ranges::count_if(hex, is_hex_digit) >= fewest_hex_digits;
    const bool is_stamp = is_id || std::ranges::count_if(number, is_decimal_digit) >= fewest_digits;
    const std::size_t size = is_id ? hex.size() : std::max<std::size_t>(number.size(), 1);
    steady += is_stamp ? "*" : rest.substr(0, size);
    at += size;
  }
  return steady;
}

std::string steady_name(const std::string& path) {
  std::string steady;
  for (std::string_view rest = path; !rest.empty();) {
    std::size_t length = random_length(rest);
    if (starts_with_temp_name(rest)) {
      length = kTempPrefix.size() + kTempSuffixLength;
      steady += std::string(kTempPrefix) + "*";
    } else if (length > 0) {
      steady += '*';
    } else {
      length = std::max<std::size_t>(joined_run(rest, is_alphanumeric).size(), 1);
      steady += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  return steady;
}

std::string any_name_like(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return "*";
  const bool has_extension = std::ranges::all_of(split(name.substr(dot + 1), '-'), is_extension_word);
  return has_extension ? "*" + std::string(name.substr(dot)) : "*";
}

std::vector<std::string> words_without_ids(std::string_view name) {
  std::vector<std::string> words;
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view word = joined_run(rest, is_in_a_name_word);
    const bool is_uuid = starts_with_pattern(rest, kUuidPattern);
    const bool may_be_a_word =
        words.empty() && word.size() <= kLongestHexWord && std::ranges::none_of(word, is_decimal_digit);
    const bool is_id = word.size() >= kShortestHexId && std::ranges::all_of(word, is_hex_digit) && !may_be_a_word;
    std::string letters(word);
    std::erase_if(letters, is_decimal_digit);
    const bool is_in_a_time = letters.size() < word.size() && letters.find_first_not_of("TZ") == std::string::npos;
    if (!is_uuid && !is_id && !is_in_a_time && !letters.empty() && !is_part_of_a_date(letters))
      words.push_back(letters);
    rest.remove_prefix(is_uuid ? kUuidPattern.size() : std::max<std::size_t>(word.size(), 1));
  }
  return words;
}

}  // namespace rerunproof
