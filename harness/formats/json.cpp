// Through nlohmann_json's event parser, which keeps the spelling of numbers.
#include "formats/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <nlohmann/json.hpp>

#include "model/text.h"

namespace rerunproof::formats {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;

// The parser knows no NaN or Infinity, so it is given these spellings of zero in their place.
constexpr std::string_view kNanStandIn = "0.0e-0000000000000000001";
constexpr std::string_view kInfinityStandIn = "0.0e-0000000000000000002";

constexpr const char* kNotJson = "this is not valid JSON, or it is cut short";
constexpr std::size_t kLongestDetail = 120;

void append_string(std::string& out, const std::string& text, const JsonStyle& style) {
  out += Json(text).dump(-1, ' ', style.escapes_text, Json::error_handler_t::replace);
}

void append_value(std::string& out, const JsonValue& value, const JsonStyle& style) {
  switch (value.kind) {
    case Kind::Null:
      out += "null";
      return;
    case Kind::Literal:
      out += value.text;
      return;
    case Kind::String:
      return append_string(out, value.text, style);
    case Kind::Array:
    case Kind::Object:
      break;
  }
  const bool is_object = value.kind == Kind::Object;
  out += is_object ? '{' : '[';
  for (const JsonValue& item : value.items) {
    if (&item != value.items.data()) out += style.is_spaced ? ", " : ",";
    if (is_object) {
      append_string(out, item.name, style);
      out += style.is_spaced ? ": " : ":";
    }
    append_value(out, item, style);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

// The bytes as the parser gets them.
struct JsonReader::Iterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return static_cast<char>(reader->peek()); }
  Iterator& operator++() {
    reader->advance();
    return *this;
  }
  bool operator==(const Iterator& /*end*/) const { return reader->peek() == EOF; }

  JsonReader* reader;
};

// Turns the parser's events into values.
class JsonReader::Builder final : public nlohmann::json_sax<Json> {
 public:
  Builder(const JsonReader& reader, const Visitor& visit) : reader_(reader), visit_(visit) {}

  bool null() override { return add(Kind::Null, {}); }
  bool boolean(bool value) override { return add(Kind::Literal, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(Kind::Literal, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(Kind::Literal, std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    if (reader_.rules_.takes_nan && text.ends_with(kNanStandIn)) return add(Kind::Literal, "NaN");
    if (reader_.rules_.takes_nan && text.ends_with(kInfinityStandIn))
      return add(Kind::Literal, text.starts_with('-') ? "-Infinity" : "Infinity");
    return add(Kind::Literal, text);
  }
  bool string(string_t& text) override { return add(Kind::String, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Kind::Object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::Array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    next().name = name;
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    throw reader_.syntax_error(error.what());
  }

 private:
  // The place of a new item in the innermost container.
  JsonValue& next() {
    const std::size_t most = reader_.rules_.most_items;
    if (++items_ > most)
      throw JsonError(JsonError::Kind::TooLarge, "the JSON has more than " + count_of(most, "value") + " in one row");
    return open_.back()->items.emplace_back();
  }

  // The place of a value that starts. A member has had its own since its name.
  JsonValue& start(Kind kind) {
    if (open_.empty()) {
      top_.text.clear();
      top_.items.clear();
      first_line_ = reader_.line_;
      items_ = 0;
    }
    JsonValue& value = open_.empty() ? top_ : open_.back()->kind == Kind::Object ? open_.back()->items.back() : next();
    value.kind = kind;
    return value;
  }

  bool finish() {
    if (open_.empty()) visit_(top_, first_line_);
    return true;
  }

  bool add(Kind kind, std::string text) {
    start(kind).text = std::move(text);
    return finish();
  }

  bool open(Kind kind) {
    const JsonRules& rules = reader_.rules_;
    if (++depth_ > rules.deepest)
      throw JsonError(JsonError::Kind::TooDeep, fmt::format("the JSON is nested more than {} deep", rules.deepest));
    if (depth_ > 1 || kind != Kind::Array || !rules.opens_arrays) open_.push_back(&start(kind));
    return true;
  }

  bool close() {
    --depth_;
    if (open_.empty()) return true;
    open_.pop_back();
    return finish();
  }

  const JsonReader& reader_;
  const Visitor& visit_;
  JsonValue top_;
  std::vector<JsonValue*> open_;  // From `top_` inwards. Only the last one grows, so none moves.
  std::size_t depth_ = 0;
  std::size_t items_ = 0;
  std::size_t first_line_ = 0;
};

TextBuffer::TextBuffer(std::string_view text) {
  char* const start = const_cast<char*>(text.data());  // Nothing is ever put back.
  setg(start, start, start + text.size());
}

bool JsonReader::has_more() {
  while (input_.sgetc() != EOF && std::isspace(input_.sgetc()) != 0) take();
  return input_.sgetc() != EOF;
}

void JsonReader::read(const Visitor& visit) {
  Builder builder(*this, visit);
  Json::sax_parse(Iterator{this}, Iterator{this}, &builder, Json::input_format_t::json, false);
}

void JsonReader::read_last(const Visitor& visit) {
  Builder builder(*this, visit);
  Json::sax_parse(Iterator{this}, Iterator{this}, &builder);
}

int JsonReader::peek() {
  if (!pending_.empty()) return pending_.front();
  const int byte = input_.sgetc();
  has_ended_ = byte == EOF;
  if (in_string_ || (byte != 'N' && byte != 'I') || !rules_.takes_nan) return byte;
  const std::string_view word = byte == 'N' ? "NaN" : "Infinity";
  const auto comes_next = [this](char letter) { return input_.sgetc() == letter && take() != EOF; };
  // What is glued to a number must stay an error.
  const bool is_whole =
      std::ranges::all_of(word, comes_next) && std::isdigit(input_.sgetc()) == 0 && std::isdigit(last_) == 0;
  pending_ = "?";
  if (is_whole) pending_ = byte == 'N' ? kNanStandIn : kInfinityStandIn;
  return pending_.front();
}

void JsonReader::advance() {
  if (!pending_.empty()) return pending_.remove_prefix(1);
  last_ = take();
  if (last_ == '"' && !is_escaped_) in_string_ = !in_string_;
  is_escaped_ = last_ == '\\' && !is_escaped_;
}

int JsonReader::take() {
  const int byte = input_.sbumpc();
  ++offset_;
  if (byte == '\n') ++line_;
  return byte;
}

// The parser's message has its own idea of the place, and ends with the text that it read, which may be a cell's value.
JsonError JsonReader::syntax_error(std::string_view message) const {
  if (const std::size_t dash = message.find(" - "); dash != std::string_view::npos) message.remove_prefix(dash + 3);
  message = message.substr(0, std::min({message.find("; last read"), message.find(" parsing '"), kLongestDetail}));
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  const auto cause = [&] {
    if (has_ended_) return kNotJson;
    // No UTF-8 has the bytes with which UTF-16 starts.
    if (says("ill-formed UTF-8") || last_ >= 0xfe) return "the text is not UTF-8";
    if (says("surrogate")) return "a string has half of a UTF-16 surrogate pair";
    if (says("control character")) return "a string has a line end or another control character, or is cut short";
    if (says("overflow")) return "a number is too large for a 64-bit float";
    if (last_ == '\'') return "this is not valid JSON, whose strings have double quotes";
    return kNotJson;
  };
  return {JsonError::Kind::Syntax, cause(), std::string(message)};
}

std::optional<JsonValue> parse_json(std::string_view text) {
  TextBuffer input(text);
  std::optional<JsonValue> parsed;
  try {
    JsonReader(input, {}).read_last([&](JsonValue& value, std::size_t /*line*/) { parsed = std::move(value); });
  } catch (const JsonError&) {
    return std::nullopt;
  }
  return parsed;
}

std::string json_text(const JsonValue& value, const JsonStyle& style) {
  std::string text;
  append_value(text, value, style);
  return text;
}

}  // namespace rerunproof::formats
