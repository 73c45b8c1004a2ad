#include "model/settings_format.h"

#include <algorithm>
#include <initializer_list>

#include "model/text.h"

namespace rerunproof {
namespace {

using Fragments = std::initializer_list<std::string_view>;

bool has_fragment(std::string_view text, Fragments fragments) {
  return std::ranges::any_of(fragments, [&](std::string_view part) { return text.find(part) != text.npos; });
}

bool is_library_file(std::string_view path) {
  const Fragments system = {"/usr/lib", "/usr/share/", "/usr/bin/", "/lib/",     "/proc/",
                            "/sys/",    "/etc/ssl/",   "/etc/pki/", "/etc/java", "/etc/nsswitch.conf"};
  return std::ranges::any_of(system, [&](std::string_view start) { return path.starts_with(start); }) ||
         has_fragment(path, {"/lib/python", "/site-packages/", "/node_modules/", "/gems/", "/dbt_packages/"});
}

}  // namespace

bool is_dotenv_name(std::string_view name) { return name.starts_with(".env") || name.ends_with(".env"); }

SettingsFormat settings_format_of(std::string_view path) {
  if (is_library_file(path)) return SettingsFormat::None;
  const std::string name = lower_case(path.substr(path.rfind('/') + 1));
  const auto ends = [&](Fragments endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
  };
  if (ends({".json"})) return SettingsFormat::Json;
  if (ends({".yaml", ".yml"})) return SettingsFormat::Yaml;
  if (has_fragment(name, {"pgpass"})) return SettingsFormat::Pgpass;
  if (ends({"netrc"})) return SettingsFormat::Netrc;
  if (is_dotenv_name(name) || name.starts_with("env.") ||
      ends({".ini", ".cfg", ".conf", ".cnf", ".toml", ".properties", ".renviron"}))
    return ends({".py"}) ? SettingsFormat::Script : SettingsFormat::Lines;
  if (ends({".sh", ".bash", "makefile"})) return SettingsFormat::Script;
  const bool is_telling =
      has_fragment(name, {"env", "conf", "setting", "secret", "cred", "pass", "token", "key", "vars"}) ||
      has_fragment(path, {"/secrets/", "/.secrets/"});
  if (!is_telling) return SettingsFormat::None;
  if (ends({".py", ".js", ".rb", ".r", ".php", ".xml", ".sql"})) return SettingsFormat::Script;
  const bool has_extension = name.find('.', 1) != std::string::npos;
  return !has_extension || ends({".txt", ".key", ".token", ".secret", ".pass", ".password"}) ? SettingsFormat::Value
                                                                                             : SettingsFormat::None;
}

}  // namespace rerunproof
