#include "stores/files/names.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <vector>

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::string_view kTempPrefix = "tmp";
constexpr std::size_t kTempSuffixLength = 8;  // As Python's tempfile makes them.
constexpr std::size_t kUuidLength = 36;
constexpr std::size_t kDateLength = 8;
constexpr std::size_t kShortestRandomNumber = 5;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_hex(char letter) { return std::isxdigit(static_cast<unsigned char>(letter)) != 0; }
bool is_number(std::string_view word) { return std::ranges::all_of(word, is_digit); }

std::string_view first_word(std::string_view text) {
  return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin()));
}

// In a pattern, 9 stands for a digit, f for a hexadecimal one, and - for any sign.
bool starts_like(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char letter, char wanted) {
    if (wanted == '9') return is_digit(letter);
    if (wanted == 'f') return is_hex(letter);
    return wanted == '-' ? !is_in_word(letter) && letter != '/' : letter == wanted;
  });
}

bool looks_random(std::string_view word) {
  if (word.size() < kShortestRandomNumber || std::ranges::none_of(word, is_digit)) return false;
  if (!is_number(word)) {
    // Digits at the end alone make a name such as batch12.
    const bool ends_in_number = is_number(word.substr(word.find_first_of("0123456789")));
    return !ends_in_number || word.size() - word.find_first_of("0123456789") >= kShortestRandomNumber ||
           std::ranges::all_of(word, is_hex);
  }
  if (word.size() == kDateLength) return !word.starts_with("19") && !word.starts_with("20");
  return word.size() > kDateLength || !word.starts_with("00");
}

// How much of the start of some text is random.
std::size_t random_length(std::string_view text) {
  if (starts_like(text, "ffffffff-ffff-ffff-ffff-ffffffffffff")) return kUuidLength;
  for (const std::string_view time : {"9999-99-99T99-99-99", "9999-99-99-99-99-99"}) {
    if (starts_like(text, time)) return time.size();
  }
  const std::string_view word = first_word(text);
  return looks_random(word) ? word.size() : 0;
}

bool starts_with_temp_name(std::string_view text) {
  if (!text.starts_with(kTempPrefix)) return false;
  text.remove_prefix(kTempPrefix.size());
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_")).size() == kTempSuffixLength;
}

std::vector<std::string> words_of(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return !is_in_word(letter); }, ' ');
  std::vector<std::string> words = split(lower_case(name), ' ');
  std::erase(words, "");
  return words;
}

}  // namespace

bool is_marker(const std::string& name) {
  static const std::set<std::string> endings = {"json", "txt", "flag", "marker"};
  static const std::set<std::string> finished = {"success",   "done",      "ready",    "complete",
                                                 "completed", "finished",  "ok",       "published",
                                                 "loaded",    "processed", "manifest", "metadata"};
  static const std::set<std::string> unfinished = {"tmp",     "temp",    "temporary",  "lock",     "locked",  "crc",
                                                   "started", "running", "inprogress", "progress", "pending", "writing",
                                                   "staging", "copying", "partial",    "part",     "new",     "old"};
  if (steady_name(name) != name) return false;
  std::vector<std::string> words = words_of(name);
  if (std::ranges::any_of(words, [](const std::string& word) { return unfinished.contains(word); })) return false;
  if (words.size() > 1 && endings.contains(words.back())) words.pop_back();
  // A day may follow, but another number may count runs.
  const bool has_day =
      words.size() > 3 && words[words.size() - 3].size() == 4 && std::all_of(words.end() - 3, words.end(), is_number);
  if (has_day) words.resize(words.size() - 3);
  if (words.size() > 1 && words.back().size() == kDateLength && is_number(words.back())) words.pop_back();
  if (words.empty()) return false;
  const bool is_like_hadoops =
      name.starts_with('_') && name.find_first_not_of("_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos;
  return is_like_hadoops || finished.contains(words.back());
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
      length = std::max<std::size_t>(first_word(rest).size(), 1);
      steady += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  return steady;
}

}  // namespace rerunproof
