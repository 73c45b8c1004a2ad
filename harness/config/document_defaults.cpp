#include "config/document_defaults.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "config/document.h"
#include "model/error.h"
#include "support/files.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostDefaultsFiles = 32;

std::vector<YamlNode>::iterator entry_named(YamlNode& mapping, const std::string& key) {
  return std::ranges::find(mapping.children, key, &YamlNode::key);
}

// A message about an inherited value then points at the line that brought it in.
void move_to_line(YamlNode& node, int line) {
  node.line = line;
  for (YamlNode& child : node.children) move_to_line(child, line);
}

// Mappings are joined key by key. Any other value replaces the default, and a key with no value removes it.
void fill_from(YamlNode& own, YamlNode defaults) {
  for (YamlNode& entry : defaults.children) {
    const auto given = entry_named(own, entry.key);
    if (given == own.children.end()) {
      own.children.push_back(std::move(entry));
    } else if (given->kind == YamlNode::Kind::Null) {
      own.children.erase(given);
    } else if (given->kind == YamlNode::Kind::Mapping && entry.kind == YamlNode::Kind::Mapping) {
      fill_from(*given, std::move(entry));
    }
  }
}

class DefaultsReader {
 public:
  YamlNode read(const std::string& bytes, const std::string& file) {
    texts.push_back(bytes);
    YamlNode document = parse_one_file(bytes, file);
    const auto entry = entry_named(document, "extends");
    if (entry == document.children.end()) return document;
    const YamlNode extends = *entry;
    document.children.erase(entry);
    if (extends.kind == YamlNode::Kind::Null) return document;

    YamlNode defaults{.kind = YamlNode::Kind::Mapping};
    for (const YamlNode& name : extends.kind == YamlNode::Kind::List ? extends.children : std::vector{extends}) {
      YamlNode later = read_named(name, file, extends.line);
      fill_from(later, std::move(defaults));
      defaults = std::move(later);
    }
    move_to_line(defaults, extends.line);
    fill_from(document, std::move(defaults));
    if (entry_named(document, "certify") != document.children.end())
      refuse_at(file, extends.line,
                "extends: cannot go with 'certify', since a certificate is bound to one config file");
    return document;
  }

  std::vector<std::string> texts;

 private:
  YamlNode read_named(const YamlNode& name, const std::string& from, int line) {
    if (name.kind != YamlNode::Kind::Scalar || name.text.empty())
      refuse_at(from, line, "extends: expected the path of a file, or a list of them");
    const std::filesystem::path file = std::filesystem::path(from).parent_path() / name.text;
    std::error_code absent;
    const std::filesystem::path real = std::filesystem::canonical(file, absent);
    if (!std::filesystem::is_regular_file(real, absent))
      refuse_at(from, line, fmt::format("extends: {}: no such file", file.string()));
    if (std::ranges::count(open_, real) > 0)
      refuse_at(from, line, fmt::format("extends: {} leads back to this file", name.text));
    if (texts.size() > kMostDefaultsFiles)
      refuse_at(from, line, fmt::format("extends: more than the limit of {} files", kMostDefaultsFiles));
    open_.push_back(real);
    YamlNode defaults = read(read_file(file, kLargestConfig), file);
    open_.pop_back();
    if (defaults.kind != YamlNode::Kind::Mapping && defaults.kind != YamlNode::Kind::Null)
      refuse_at(file, defaults.line, "expected a mapping (key: value) of defaults");
    return defaults;
  }

  std::vector<std::filesystem::path> open_;
};

}  // namespace

YamlNode parse_yaml(const std::string& bytes, const std::string& file) { return DefaultsReader().read(bytes, file); }

std::vector<std::string> config_texts(const std::string& file) {
  DefaultsReader reader;
  reader.read(read_file(file, kLargestConfig), file);
  return reader.texts;
}

}  // namespace rerunproof
