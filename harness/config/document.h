#pragma once

#include <string>
#include <vector>

namespace rerunproof {

constexpr std::size_t kLargestConfig = 1 << 20;  // Bytes, also once aliases are expanded.
constexpr std::size_t kMostConfigValues = 100'000;
constexpr std::size_t kDeepestConfig = 32;

// A YAML value as it was typed, with aliases and merge keys expanded.
struct YamlNode {
  enum class Kind { Null, Scalar, List, Mapping };

  Kind kind = Kind::Null;
  int line = 1;      // For a mapping's value, the line of its key.
  std::string key;   // For a mapping's value.
  std::string text;  // For a scalar.
  bool is_quoted = false;
  std::vector<YamlNode> children;
};

// Throws UsageError as "file:line: cause", with control characters in the cause spelt out.
[[noreturn]] void refuse_at(const std::string& file, int line, const std::string& cause);

// A saved file's bytes as the text that the parser wants: UTF-8 with no BOM, LF, and indented with spaces.
std::string clean_yaml(const std::string& bytes, const std::string& file);

// The one document in the bytes. Refuses bad syntax, a repeated key, and anything past the limits above.
YamlNode parse_one_file(const std::string& bytes, const std::string& file);

// The same, with the defaults of each file that it `extends` filled in, and without that key.
YamlNode parse_yaml(const std::string& bytes, const std::string& file);

// A scalar is a string unless it is unquoted and spelt as JSON spells a number or a boolean.
std::string json_text(const YamlNode& node);

}  // namespace rerunproof
