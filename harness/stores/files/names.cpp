#include "stores/files/names.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <vector>

#include "model/random_names.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kDateLength = 8;

bool is_number(std::string_view word) { return word.find_first_not_of("0123456789") == std::string_view::npos; }

std::vector<std::string> words_of(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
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

}  // namespace rerunproof
