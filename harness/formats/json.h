#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

// The syntax of JSON and JSON Lines, with the order of members and the spelling of numbers kept.
namespace rerunproof::formats {

struct JsonValue {
  enum class Kind {
    Null,
    Literal,  // A number or a boolean, as it is spelt. It is written as it is, so it may hold any JSON text.
    String,   // Without its quotes and escapes.
    Array,
    Object,
  };

  Kind kind = Kind::Null;
  std::string text;
  std::string name;              // Of an object's member.
  std::vector<JsonValue> items;  // An array's elements or an object's members, whose names may repeat.
};

struct JsonRules {
  bool takes_nan = false;     // NaN and Infinity are literals, as Python writes them.
  bool opens_arrays = false;  // An array at the top gives its elements, one at a time, in place of itself.
  std::size_t deepest = 200;
  std::size_t most_items = std::numeric_limits<std::size_t>::max();  // In one value, at any depth.
};

// Neither text quotes the data. what() is the cause in plain words.
struct JsonError : std::runtime_error {
  enum class Kind { Syntax, TooDeep, TooLarge };

  JsonError(Kind error_kind, const std::string& cause, std::string parser_words = {})
      : std::runtime_error(cause), kind(error_kind), detail(std::move(parser_words)) {}

  Kind kind;
  std::string detail;  // Of a Syntax error, in the parser's words: "unexpected '}'; expected string literal".
};

// Text in memory as a reader's input. It is not copied.
class TextBuffer : public std::streambuf {
 public:
  explicit TextBuffer(std::string_view text);
};

// Reads a series of values. It reads no further than it must, so after an error the input stands at the damage.
class JsonReader {
 public:
  // Receives a value, which it may move from, and the line on which it starts.
  using Visitor = std::function<void(JsonValue& value, std::size_t line)>;

  JsonReader(std::streambuf& input, const JsonRules& rules) : input_(input), rules_(rules) {}

  // Skips white space, and says whether anything follows it.
  bool has_more();
  // Reads one value at the top. Throws JsonError.
  void read(const Visitor& visit);
  // The same, where nothing else may follow.
  void read_last(const Visitor& visit);

  std::size_t line() const { return line_; }      // From 1.
  std::size_t offset() const { return offset_; }  // The bytes read, which after a number is one more.

 private:
  struct Iterator;
  class Builder;

  int peek();
  void advance();
  int take();
  JsonError syntax_error(std::string_view message) const;

  std::streambuf& input_;
  JsonRules rules_;
  std::size_t line_ = 1;
  std::size_t offset_ = 0;
  std::string_view pending_;  // What the parser gets before the next byte of the input.
  int last_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
  bool has_ended_ = false;
};

// Nothing unless `text` is one JSON value.
std::optional<JsonValue> parse_json(std::string_view text);

struct JsonStyle {
  bool is_spaced = false;     // A space follows each comma and colon.
  bool escapes_text = false;  // Text outside ASCII is spelt as \uXXXX.
};

// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const JsonValue& value, const JsonStyle& style = {});

}  // namespace rerunproof::formats
