#pragma once

#include <string_view>

namespace rerunproof {

// How a file that may hold a password is laid out.
enum class SettingsFormat {
  None,
  Lines,  // NAME=value or name: value, as in .env, INI and TOML files.
  Yaml,
  Json,
  Script,  // Program text, in which only some places hold a literal value.
  Pgpass,
  Netrc,
  Value,  // Perhaps nothing but one secret.
};

// Goes by the absolute path alone. The files of interpreters and of the system are None.
SettingsFormat settings_format_of(std::string_view path);

// .env, .env.local, prod.env and the like.
bool is_dotenv_name(std::string_view name);

}  // namespace rerunproof
