#include "config/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "config/placeholders.h"
#include "model/text.h"

namespace rerunproof {
namespace {
using Kind = YamlNode::Kind;

const std::string kNoBreakSpace = "\u00A0";

// Builds the tree from the parser's events, since yaml-cpp's own tree hides repeated keys and has no limits.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

  YamlNode take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(start(Kind::Null, mark, ""), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = start(Kind::Scalar, mark, tag);
    if (value.find('\0') != std::string::npos) refuse_at(file_, node.line, "a value cannot hold a NUL character");
    node.text = value;
    node.is_quoted = tag != "?";
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) refuse_at(file_, mark.line + 1, "this alias is inside the value that it refers to");
    charge(found->second, open_.size(), mark.line + 1);
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({start(Kind::List, mark, tag), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({start(Kind::Mapping, mark, tag), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;
    std::map<std::string, int> key_lines;
    std::vector<YamlNode> merged;
  };

  YamlNode start(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    YamlNode node{.kind = kind, .line = mark.line + 1};
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      refuse_at(file_, node.line, fmt::format("the tag {} is not supported; quote a value that starts with !", tag));
    }
    charge(node, open_.size(), node.line);
    return node;
  }

  void charge(const YamlNode& node, std::size_t depth, int line) {
    bytes_ += node.text.size() + node.key.size();
    if (depth > kDeepestConfig) refuse_at(file_, line, fmt::format("nested deeper than {} levels", kDeepestConfig));
    if (++values_ > kMostConfigValues || bytes_ > kLargestConfig) {
      refuse_at(file_, line,
                fmt::format("more than the limit of {} or {}, with aliases expanded",
                            count_of(kMostConfigValues, "value"), count_of(kLargestConfig, "byte")));
    }
    for (const YamlNode& child : node.children) charge(child, depth + 1, line);
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    for (YamlNode& entry : closed.merged) {
      if (closed.key_lines.emplace(entry.key, entry.line).second) closed.node.children.push_back(std::move(entry));
    }
    add(as_placeholder(std::move(closed.node)), closed.anchor);
  }

  // YAML reads the {input} of [load, {input}] as a mapping.
  static YamlNode as_placeholder(YamlNode node) {
    if (node.kind != Kind::Mapping || node.children.size() != 1 || node.children[0].kind != Kind::Null) return node;
    const std::string text = "{" + node.children[0].key + "}";
    if (placeholder_at(text, 0).empty() || node.children[0].line != node.line) return node;
    return {.kind = Kind::Scalar, .line = node.line, .text = text};
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
    } else if (Open& parent = open_.back(); parent.node.kind == Kind::List) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, std::move(node));
    } else if (node.kind == Kind::Scalar) {
      parent.key = std::move(node);
    } else {
      refuse_at(file_, node.line, "a key must be text; quote a value that starts with { or [");
    }
  }

  void add_entry(Open& parent, YamlNode value) {
    const YamlNode key = *std::exchange(parent.key, std::nullopt);
    if (key.text == "<<" && !key.is_quoted) {
      for (const YamlNode& source : value.kind == Kind::List ? value.children : std::vector{value}) {
        if (source.kind != Kind::Mapping) refuse_at(file_, key.line, "<< takes a mapping, or a list of them");
        parent.merged.insert(parent.merged.end(), source.children.begin(), source.children.end());
      }
      return;
    }
    if (const auto [first, is_new] = parent.key_lines.emplace(key.text, key.line); !is_new) {
      refuse_at(file_, key.line,
                fmt::format("the key '{}' is repeated; it is also on line {}", key.text, first->second));
    }
    value.key = key.text;
    value.line = key.line;
    parent.node.children.push_back(std::move(value));
  }

  std::string file_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

// What pasting from a web page or another format leaves behind. The parser often stumbles only on a later line.
void refuse_pasted_text(const std::vector<std::string>& lines, int up_to, const std::string& file) {
  for (int number = 1; number <= up_to; ++number) {
    const std::string_view line = trim(lines[static_cast<std::size_t>(number) - 1]);
    if (line.starts_with("```")) refuse_at(file, number, "remove this Markdown fence");
    if (line.starts_with("//")) refuse_at(file, number, "a comment starts with #, not //");
    if (line.starts_with(kNoBreakSpace) || line.find(":" + kNoBreakSpace) != std::string_view::npos) {
      refuse_at(file, number, "holds a no-break space (U+00A0); type an ordinary space");
    }
  }
}

std::string advice_on(const std::string& problem, std::string_view line) {
  if (problem == YAML::ErrorMsg::EOF_IN_SCALAR) return "a quote is never closed";
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return problem + "; indent with spaces, not tabs";
  }
  if (!placeholders_in(line).empty()) return problem + "; inside [ ] or { }, quote a value that holds a placeholder";
  if (problem == YAML::ErrorMsg::MAP_VALUE)
    return problem + "; check the indentation, and quote a value that holds ': '";
  return problem;
}

}  // namespace

YamlNode parse_one_file(const std::string& bytes, const std::string& file) {
  if (bytes.size() > kLargestConfig) refuse_at(file, 1, "larger than the limit of " + count_of(kLargestConfig, "byte"));
  const std::string text = clean_yaml(bytes, file);
  // yaml-cpp accepts a quote that is never closed, unless the text ends in the middle of a line.
  std::istringstream stream(text + (text.ends_with('\n') ? "#" : "\n#"));
  try {
    YAML::Parser parser(stream);
    TreeBuilder first(file);
    TreeBuilder second(file);
    parser.HandleNextDocument(first);
    parser.HandleNextDocument(second);
    if (const YamlNode extra = second.take(); extra.kind != Kind::Null || parser) {
      refuse_at(file, extra.line, "more text follows the end of the config, which must be one YAML document");
    }
    return first.take();
  } catch (const YAML::Exception& error) {
    const std::vector<std::string> lines = split(text, '\n');
    const int last = std::max(1, static_cast<int>(lines.size()) - (text.ends_with('\n') ? 1 : 0));
    const int line = std::clamp(error.mark.line + 1, 1, last);
    refuse_pasted_text(lines, line, file);
    refuse_at(file, line, "not valid YAML: " + advice_on(error.msg, lines[static_cast<std::size_t>(line) - 1]));
  }
}

}  // namespace rerunproof
