#include "servers/mongodb/client_settings.h"

#include <algorithm>
#include <boost/regex.hpp>
#include <fstream>
#include <set>
#include <tuple>
#include <vector>

#include "model/error.h"
#include "model/settings_format.h"
#include "model/text.h"
#include "model/urls.h"
#include "support/files.h"
#include "support/secrets.h"

namespace rerunproof::mongodb {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

constexpr std::uintmax_t kLargestText = 128 << 10;
constexpr std::size_t kMostEntries = 20'000;
constexpr std::size_t kMostTexts = 500;
constexpr std::size_t kMostPasswords = 3000;  // Each takes a millisecond or two, and the client is waiting.

bool holds_libraries(const fs::path& folder) {
  static const std::set<std::string> names = {".git", "__pycache__", "node_modules", "site-packages"};
  return names.contains(folder.filename());
}

// Settings that are in use come first, then programs, and then what only describes them.
int rank_of_file(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  static const std::set<std::string> late = {".csv", ".dist", ".example", ".jsonl",    ".lock", ".log",
                                             ".md",  ".rst",  ".sample",  ".template", ".tsv"};
  if (late.contains(extension)) return 3;
  if (is_dotenv_name(file.filename().string())) return 0;
  return settings_format_of(file.string()) != SettingsFormat::None ? 1 : 2;
}

Texts project_texts(const fs::path& files) {
  std::ifstream arguments("/proc/self/cmdline");
  Texts texts = {std::string(std::istreambuf_iterator<char>(arguments), {}), ""};
  std::ranges::replace(texts.front(), '\0', '\n');
  for (const auto& [name, value] : own_variables()) texts.back() += name + "=" + value + "\n";

  std::set<std::tuple<int, int, fs::path>> found;
  std::error_code gone;
  std::size_t entries = 0;
  for (fs::recursive_directory_iterator each(files, fs::directory_options::skip_permission_denied, gone);
       each != fs::end(each) && ++entries < kMostEntries; each.increment(gone)) {
    if (holds_libraries(each->path())) each.disable_recursion_pending();
    if (fs::is_regular_file(each->symlink_status(gone)) && each->file_size(gone) <= kLargestText)
      found.emplace(rank_of_file(each->path()), each.depth(), each->path());
  }
  for (const auto& [rank, depth, file] : found) {
    if (texts.size() == kMostTexts) break;
    try {
      std::string text = read_file(file, kLargestText);
      if (text.find('\0') == std::string::npos) texts.push_back(std::move(text));
    } catch (const UsageError&) {
      // The pipeline has removed it meanwhile.
    }
  }
  return texts;
}

// Gives the group `v` of each match, until `visit` returns true.
bool any_match(const Texts& texts, const boost::regex& pattern, const std::function<bool(const std::string&)>& visit) {
  return std::ranges::any_of(texts, [&](const std::string& text) {
    return std::any_of(boost::sregex_iterator(text.begin(), text.end(), pattern), boost::sregex_iterator(),
                       [&](const boost::smatch& match) { return visit(match.str("v")); });
  });
}

bool find_in_texts(const Texts& texts, const std::function<bool(const std::string&)>& fits) {
  // In a URL, under a telling name, in quotes, as any setting, and as a line of its own.
  static const std::vector<boost::regex> places = {
      boost::regex(R"(://[^\s:/@]{0,200}+:(?<v>[^\s/]{1,200})@)"),
      boost::regex(R"re((?i:pass|pwd|secret)[^\n'"]{0,40}+(?:['"][\], :=]{1,9}+)?(['"])(?<v>[^\n]{1,200}?)\1)re"),
      boost::regex(R"re((?i:pass|pwd|secret)\w{0,40}+[ =:>\n-]{1,9}+(?<v>[^\s<]{1,200}+))re"),
      boost::regex(R"re((['"`])(?<v>[^\n]{0,200}?)\1)re"),
      boost::regex(R"([=:][ \t]*+(?<v>\S{1,200}+))"),
      boost::regex(R"(^[ \t]*+(?<v>[^\s,]{1,200}+)[ \t\r]*+$)")};
  std::set<std::string> tried;
  bool is_found = false;
  const auto ends_search = [&](const std::string& text) {
    for (const std::string& password : {text, percent_decoded(text), without_escapes(text)})
      is_found = is_found || (tried.insert(password).second && fits(password));
    return is_found || tried.size() >= kMostPasswords;
  };
  return std::ranges::any_of(places, [&](const auto& place) { return any_match(texts, place, ends_search); }) &&
         is_found;
}

}  // namespace

bool find_password(const std::string& given, const fs::path& files,
                   const std::function<bool(const std::string&)>& fits) {
  const auto is_it = [&](const std::string& password) {
    if (password.empty() || !fits(password)) return false;
    learn_secret(password);
    return true;
  };
  return is_it(given) || std::ranges::any_of(known_secrets(), is_it) || find_in_texts(project_texts(files), is_it);
}

std::string find_set_name(const fs::path& files) {
  // As an option of a URL, as a string in a program, and as a setting on a line of its own.
  static const boost::regex place(
      R"re([?&;]replicaSet=(?<v>[\w.-]++)|replica_?set(?:_?name)?["']?[ ,:=(]{1,9}+["'](?<v>[\w.-]++)["'])re"
      R"re(|^[ \t-]*+(?:export )?[\w.-]{0,40}?replica_?set(?:_?name)?[ :=\n]{1,9}+(?<v>[\w-]++)[ \t\r]*+$)re",
      boost::regex::icase);
  std::string name = "rs0";
  any_match(project_texts(files), place, [&](const std::string& found) { return !(name = found).empty(); });
  return name;
}

}  // namespace rerunproof::mongodb
