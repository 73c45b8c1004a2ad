#include "servers/relay/sql_text.h"

#include <algorithm>
#include <cctype>

#include "formats/sql.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongestName = 63;
constexpr std::size_t kShortestSerial = 4;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool mentions(std::string_view sql, std::initializer_list<std::string_view> words) {
  for (auto start = sql.begin(), end = start; (start = std::find_if(end, sql.end(), is_word_letter)) != sql.end();) {
    end = std::find_if_not(start, sql.end(), is_word_letter);
    const std::string word = lower_case({start, end});
    if (is_one_of(word, words) || (end != sql.end() && *end == '(' && is_one_of(word + "(", words))) return true;
  }
  return false;
}

std::string stable_name(const std::string& name) {
  std::vector<std::string> parts = split(name.substr(name.rfind('.') + 1).substr(0, kLongestName), '_');
  for (std::string& part : parts) {
    const bool is_serial = part.size() >= kShortestSerial && std::ranges::any_of(part, is_digit);
    if (is_serial || !std::ranges::all_of(part, is_word_letter)) part = "*";
  }
  return join(parts, "_");
}

}  // namespace rerunproof
