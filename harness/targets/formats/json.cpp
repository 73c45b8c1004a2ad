#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <limits>

#include "model/text.h"
#include "targets/formats/row_file.h"
#include "targets/formats/text_input.h"

namespace rerunproof {
namespace {

using Json = nlohmann::json;
constexpr std::size_t kDeepestNesting = 200;

// The parser knows no NaN or Infinity, so it is given these spellings of zero in their place.
constexpr std::string_view kNanStandIn = "0.0e-0000000000000000001";
constexpr std::string_view kInfinityStandIn = "0.0e-0000000000000000002";

// The bytes of a file as the parser gets them. It reads none ahead, so that an error has the right line.
class JsonBytes {
 public:
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    char operator*() const { return static_cast<char>(bytes->peek()); }
    Iterator& operator++() {
      bytes->advance();
      return *this;
    }
    bool operator==(const Iterator& /*end*/) const { return bytes->peek() == EOF; }

    JsonBytes* bytes;
  };

  explicit JsonBytes(TextInput& input) : input_(input) {}

  // What made the parser stop, given its own message, which quotes the data.
  std::string cause_of(std::string_view message) const {
    message = message.substr(0, message.find("last read"));
    const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    if (has_ended_) return "this is not valid JSON, or it is cut short";
    // No UTF-8 has the bytes with which UTF-16 starts.
    if (says("ill-formed UTF-8") || last_ >= 0xfe) return "the text is not UTF-8";
    if (says("surrogate")) return "a string has half of a UTF-16 surrogate pair";
    if (says("control character")) return "a string has a line end or another control character, or is cut short";
    if (says("overflow")) return "a number is too large for a 64-bit float";
    if (last_ == '\'') return "this is not valid JSON, whose strings have double quotes";
    return "this is not valid JSON, or it is cut short";
  }

 private:
  int peek() {
    if (!pending_.empty()) return pending_.front();
    const int byte = input_.sgetc();
    has_ended_ = byte == EOF;
    if (in_string_ || (byte != 'N' && byte != 'I')) return byte;
    const std::string_view word = byte == 'N' ? "NaN" : "Infinity";
    const auto comes_next = [this](char letter) { return input_.sgetc() == letter && input_.sbumpc() != EOF; };
    // What is glued to a number must stay an error.
    const bool is_whole =
        std::ranges::all_of(word, comes_next) && std::isdigit(input_.sgetc()) == 0 && std::isdigit(last_) == 0;
    pending_ = "?";
    if (is_whole) pending_ = byte == 'N' ? kNanStandIn : kInfinityStandIn;
    return pending_.front();
  }

  void advance() {
    if (!pending_.empty()) return pending_.remove_prefix(1);
    last_ = input_.sbumpc();
    if (last_ == '"' && !is_escaped_) in_string_ = !in_string_;
    is_escaped_ = last_ == '\\' && !is_escaped_;
  }

  TextInput& input_;
  std::string_view pending_;
  int last_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
  bool has_ended_ = false;
};

// A JSON value, with the digits of a number as they were written, and a container as its canonical text.
struct Item {
  enum class Kind { Null, Boolean, Number, String, Container };
  Kind kind = Kind::Null;
  std::string text;
};
using Members = std::vector<std::pair<std::string, Item>>;

void set_number(RowBuffer& row, std::size_t column, std::string_view text) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (text.ends_with(kNanStandIn)) return row.set(column, real_value(std::numeric_limits<double>::quiet_NaN()));
  if (text.ends_with(kInfinityStandIn))
    return row.set(column, real_value(text.starts_with('-') ? -kInfinity : kInfinity));
  row.set_number(column, text);
}

void set_item(RowBuffer& row, std::size_t column, const Item& item) {
  if (item.kind == Item::Kind::Null) return row.set(column, {});
  if (item.kind == Item::Kind::Boolean) return set_untyped(row, column, item.text);
  if (item.kind == Item::Kind::Number) return set_number(row, column, item.text);
  row.set(column, text_value(item.text));
}

std::string json_of(const Item& item) {
  if (item.kind == Item::Kind::String) return Json(item.text).dump();
  if (item.kind != Item::Kind::Number) return item.text;
  RowBuffer number(1);
  set_number(number, 0, item.text);
  Cell cell;
  assign(cell, number.values()[0]);
  return cell.text;
}

const Nesting* field_of(const Nesting& type, const std::string& name) {
  const auto exact = std::ranges::find(type.inner, name, &Nesting::name);
  const auto field = exact != type.inner.end() ? exact : std::ranges::find_if(type.inner, [&](const Nesting& one) {
    return lower_case(one.name) == lower_case(name);
  });
  return field == type.inner.end() ? nullptr : &*field;
}

void fit_to_struct(Members& members, const Nesting& type) {
  std::erase_if(members, [&](const auto& member) { return field_of(type, member.first) == nullptr; });
  for (const Nesting& field : type.inner) {
    if (std::ranges::none_of(members, [&](const auto& member) { return field_of(type, member.first) == &field; }))
      members.emplace_back(field.name, Item{Item::Kind::Null, "null"});
  }
}

// Builds one value. With `on_record`, the objects at the top, or in an array at the top, go there instead.
class Builder : public nlohmann::json_sax<Json> {
 public:
  explicit Builder(const Nesting& type) : type_(&type) {}
  Builder(const JsonBytes& bytes, std::function<void(const Members&)> on_record)
      : bytes_(&bytes), on_record_(std::move(on_record)) {}

  const Item& result() const { return result_; }
  const std::string& problem() const { return problem_; }

  bool null() override { return add({Item::Kind::Null, "null"}); }
  bool boolean(bool value) override { return add({Item::Kind::Boolean, value ? "true" : "false"}); }
  bool number_integer(number_integer_t value) override { return add({Item::Kind::Number, std::to_string(value)}); }
  bool number_unsigned(number_unsigned_t value) override { return add({Item::Kind::Number, std::to_string(value)}); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add({Item::Kind::Number, text}); }
  bool string(string_t& text) override { return add({Item::Kind::String, text}); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    open_.back().key = name;
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    return bytes_ != nullptr && refuse(bytes_->cause_of(error.what()));
  }

 private:
  struct Container {
    bool is_object = false;
    const Nesting* type = nullptr;
    std::string key;
    Members members;
  };

  bool refuse(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }
  bool expects_record() const { return on_record_ && (open_.empty() || (open_.size() == 1 && !open_[0].is_object)); }

  bool add(Item item) {
    if (expects_record()) return refuse("a row must be a JSON object");
    if (open_.empty()) {
      result_ = std::move(item);
    } else {
      open_.back().members.emplace_back(std::move(open_.back().key), std::move(item));
    }
    return true;
  }

  const Nesting* next_type() const {
    if (open_.empty()) return type_;
    const Nesting* outer = open_.back().type;
    if (outer == nullptr || outer->inner.empty()) return nullptr;
    return outer->kind == Nesting::Kind::Struct ? field_of(*outer, open_.back().key) : &outer->inner.front();
  }

  bool open(bool is_object) {
    if (open_.size() == kDeepestNesting) return refuse("the JSON is nested more than 200 deep");
    open_.push_back({is_object, next_type()});
    return true;
  }

  bool close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    if (expects_record() && (done.is_object || open_.empty())) {
      if (done.is_object) on_record_(done.members);
      return true;
    }
    if (done.is_object && done.type != nullptr && done.type->kind == Nesting::Kind::Struct)
      fit_to_struct(done.members, *done.type);
    if (done.is_object) std::ranges::stable_sort(done.members, {}, &Members::value_type::first);
    std::vector<std::string> parts;
    for (const auto& [name, item] : done.members)
      parts.push_back(done.is_object ? Json(name).dump() + ":" + json_of(item) : json_of(item));
    return add({Item::Kind::Container, done.is_object ? "{" + join(parts, ",") + "}" : "[" + join(parts, ",") + "]"});
  }

  const Nesting* type_ = nullptr;
  const JsonBytes* bytes_ = nullptr;
  std::function<void(const Members&)> on_record_;
  std::vector<Container> open_;
  Item result_;
  std::string problem_;
};

}  // namespace

void read_json(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit) {
  TextInput input(file, shown);
  std::vector<std::string> names;
  RowBuffer row(0);
  JsonBytes bytes(input);
  Builder builder(bytes, [&](const Members& members) {
    if (members.size() != names.size()) row = RowBuffer(members.size());
    names.resize(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      names[i] = members[i].first;
      set_item(row, i, members[i].second);
    }
    input.end_record();
    visit(names, row.values());
  });
  const JsonBytes::Iterator at{&bytes};
  while (input.skip_blanks() != EOF) {
    if (!Json::sax_parse(at, at, &builder, Json::input_format_t::json, false)) input.fail(builder.problem());
  }
}

void set_json(RowBuffer& row, std::size_t column, std::string_view json) { set_json(row, column, json, {}); }

void set_json(RowBuffer& row, std::size_t column, std::string_view json, const Nesting& type) {
  Builder builder(type);
  if (Json::sax_parse(json, &builder)) return set_item(row, column, builder.result());
  row.set(column, text_value(json));
}

}  // namespace rerunproof
