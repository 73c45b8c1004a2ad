#include "support/settings_files.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/regex.hpp>

#include "model/error.h"
#include "model/settings_format.h"
#include "model/text.h"
#include "support/files.h"
#include "support/secrets.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

constexpr std::uint64_t kLargestSettings = 128 << 10;
constexpr int kMostNodes = 20000;  // Aliases can make a small YAML file endless.
constexpr int kDeepestSetting = 16;
constexpr std::size_t kLongestSettingList = 16;  // A longer list is data.

// Empty if it is no small, readable, regular file. Reading a pipe would take from the pipeline, or never end.
std::string small_file(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error) || fs::file_size(file, error) > kLargestSettings) return "";
  try {
    return read_file(file, kLargestSettings);
  } catch (const UsageError&) {
    return "";
  }
}

std::string with_plain_lines(const std::string& text) {
  return replace_all(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text, "\r\n", "\n");
}

// One grammar for .env, INI, TOML and properties files, and for YAML that is a template and does not parse.
Settings settings_in_lines(const std::string& text) {
  static const boost::regex line(
      R"re(^[ \t]*+(?:(?:export|readonly|declare -x|-) ++)?["']?([\w.-]++)["']?[ \t]*+[=:][ \t]*+)re"
      R"re((?:("""|''')\n?(?<v>.*?)\2|'(?<v>(?:'\\''|[^'])*+)'|"(?<q>(?:\\.|[^"\\])*+)"|(?<b>[^\n]*+)))re");
  static const boost::regex comment(R"((^|\s+)#.*|\s+;.*)");
  Settings settings;
  for (boost::sregex_iterator match(text.begin(), text.end(), line); match != boost::sregex_iterator(); ++match) {
    const std::string bare(trim(boost::regex_replace(match->str("b"), comment, "")));
    settings.emplace_back(match->str(1), match->str("v") + without_escapes(match->str("q")) + bare);
  }
  return settings;
}

void add_settings_below(const YAML::Node& node, const std::string& name, int depth, int& nodes_left, Settings& found) {
  if (--nodes_left < 0 || depth > kDeepestSetting) return;
  if (node.IsScalar()) found.emplace_back(name, std::string(trim(node.Scalar())));
  if (node.IsSequence() && (depth == 0 || node.size() > kLongestSettingList)) return;
  for (const auto& item : node) {
    if (node.IsMap()) {
      // Under `stripe`, `key` says more than it does alone.
      const std::string& key = item.first.Scalar();
      add_settings_below(item.second, key == "key" || key == "url" ? name + "_" + key : key, depth + 1, nodes_left,
                         found);
    } else {
      add_settings_below(item, name, depth + 1, nodes_left, found);
    }
  }
}

// JSON is YAML too.
Settings settings_in_tree(const std::string& text) {
  Settings settings;
  try {
    int nodes_left = kMostNodes;
    add_settings_below(YAML::Load(text), "", 0, nodes_left, settings);
  } catch (const YAML::Exception&) {
    // It is the pipeline's file, and need not be well formed.
  }
  return settings;
}

Settings passwords_matching(const std::string& text, const boost::regex& pattern) {
  Settings settings;
  for (boost::sregex_iterator match(text.begin(), text.end(), pattern); match != boost::sregex_iterator(); ++match)
    settings.emplace_back("password", without_escapes(replace_all(match->str("v"), "\\:", ":")));
  return settings;
}

Settings settings_in(const fs::path& path, SettingsFormat format, const std::string& text) {
  static const boost::regex pgpass(R"(^(?!#)(?:(?:\\.|[^:\\\n])*+:){4}(?<v>[^\n]+))");
  static const boost::regex netrc(R"re(\bpassword\s+(?:"(?<v>[^"]+)"|(?<v>\S+)))re");
  static const boost::regex one_word(R"(\s*+[^\s=]++=*+\s*+)");
  if (format == SettingsFormat::Pgpass) return passwords_matching(text, pgpass);
  if (format == SettingsFormat::Netrc) return passwords_matching(text, netrc);
  if (format == SettingsFormat::Json) return settings_in_tree(text);
  if (format == SettingsFormat::Value && boost::regex_match(text, one_word)) {
    const bool is_mounted_secret = path.parent_path().string().ends_with("secrets");
    return {{is_mounted_secret ? "secret" : replace_all(path.filename(), ".txt", ""), std::string(trim(text))}};
  }
  Settings settings = settings_in_lines(text);
  if (format == SettingsFormat::Yaml) std::ranges::move(settings_in_tree(text), std::back_inserter(settings));
  // In a program, what is assigned is mostly an expression. A URL is not.
  if (format == SettingsFormat::Script)
    std::erase_if(settings, [](const auto& setting) { return !setting.second.starts_with("http"); });
  return settings;
}

}  // namespace

std::vector<std::string> secrets_in_file(const std::string& path, const std::string& text) {
  const SettingsFormat format = settings_format_of(path);
  if (format == SettingsFormat::None || text.find('\0') != std::string::npos) return {};
  const std::string plain = with_plain_lines(text);
  std::vector<std::string> secrets;
  if (format == SettingsFormat::Script) secrets = secrets_in({plain});
  for (const auto& [name, value] : settings_in(path, format, plain))
    std::ranges::move(secrets_of_setting(name, value), std::back_inserter(secrets));
  return secrets;
}

bool learn_from_file(const std::string& path, const fs::path& location) {
  learn_secrets(secrets_in_file(path, small_file(location)));
  std::error_code error;
  return fs::exists(location, error);
}

void learn_from_folder(const fs::path& folder) {
  spare_name(folder);
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    spare_name(name);
    if (is_dotenv_name(name)) learn_from_file("/" + name, entry.path());
  }
}

std::map<std::string, std::string> dotenv_variables(const fs::path& folder) {
  const Settings settings = settings_in_lines(with_plain_lines(small_file(folder / ".env")));
  return {settings.rbegin(), settings.rend()};
}

}  // namespace rerunproof
