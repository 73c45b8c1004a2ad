#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/document.h"
#include "model/config.h"

namespace rerunproof {

// A value in the config, with its place. A reader that finds the wrong type throws UsageError as
// "file:line: name: cause". The document and the file's name must outlive it.
class Field {
 public:
  Field(const YamlNode& node, const std::string& file, std::string name = "")
      : node_(&node), file_(&file), name_(std::move(name)) {}

  const YamlNode& node() const { return *node_; }
  const std::string& key() const { return node_->key; }
  [[noreturn]] void refuse(const std::string& cause) const;

  // Of a mapping. A key with no value counts as absent.
  std::vector<Field> entries() const;
  std::optional<Field> find(const std::string& key) const;
  Field require(const std::string& key, const std::string& example) const;
  void allow_only(const std::vector<std::string>& keys) const;
  // Those of the value under a key, if it has one.
  std::vector<Field> entries_of(const std::string& key) const;
  std::vector<Field> items_of(const std::string& key) const;

  // Of a list. A lone value is a list of one.
  std::vector<Field> items() const;

  std::string any_text() const;
  std::string text() const;  // Not blank.
  std::size_t one_of(const std::vector<std::string>& words) const;
  bool boolean() const;
  int integer(int least, int most) const;
  double number() const;
  Duration duration() const;
  Instant instant() const;
  Command command() const;

 private:
  [[noreturn]] void refuse_type(const std::string& wanted) const;

  const YamlNode* node_;
  const std::string* file_;
  std::string name_;
};

// "did you mean 'x'?", and the whole list.
std::string suggestion_for(const std::string& word, const std::vector<std::string>& valid);

}  // namespace rerunproof
