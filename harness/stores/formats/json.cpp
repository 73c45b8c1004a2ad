// What JSON means as canonical cells.
#include "formats/json.h"

#include <algorithm>
#include <limits>

#include "model/text.h"
#include "stores/formats/row_file.h"
#include "stores/formats/text_input.h"

namespace rerunproof {
namespace {

using formats::JsonValue;
using Kind = JsonValue::Kind;

void set_literal(RowBuffer& row, std::size_t column, std::string_view text) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (text == "NaN") return row.set(column, real_value(std::numeric_limits<double>::quiet_NaN()));
  if (text.ends_with("Infinity")) return row.set(column, real_value(text.starts_with('-') ? -kInfinity : kInfinity));
  if (text == "true" || text == "false") return set_untyped(row, column, text);
  row.set_number(column, text);
}

std::string canonical_number(std::string_view text) {
  RowBuffer number(1);
  set_literal(number, 0, text);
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

void fit_to_struct(std::vector<JsonValue>& members, const Nesting& type) {
  std::erase_if(members, [&](const JsonValue& member) { return field_of(type, member.name) == nullptr; });
  for (const Nesting& field : type.inner) {
    if (std::ranges::none_of(members, [&](const JsonValue& member) { return field_of(type, member.name) == &field; }))
      members.push_back({.name = field.name});
  }
}

const Nesting* type_of(const JsonValue& item, const Nesting* outer) {
  if (outer == nullptr || outer->inner.empty()) return nullptr;
  return outer->kind == Nesting::Kind::Struct ? field_of(*outer, item.name) : &outer->inner.front();
}

// Sorts the members and respells the numbers, at every depth.
void make_canonical(JsonValue& value, const Nesting* type) {
  if (value.kind == Kind::Literal && value.text != "true" && value.text != "false")
    value.text = canonical_number(value.text);
  if (value.kind == Kind::Object && type != nullptr && type->kind == Nesting::Kind::Struct)
    fit_to_struct(value.items, *type);
  for (JsonValue& item : value.items) {
    const Nesting* own = type_of(item, type);
    make_canonical(item, own);
    if (own != nullptr && !own->logical_name.empty()) item.name = own->logical_name;
  }
  if (value.kind == Kind::Object) std::ranges::stable_sort(value.items, {}, &JsonValue::name);
}

void set_value(RowBuffer& row, std::size_t column, JsonValue& value, const Nesting* type) {
  switch (value.kind) {
    case Kind::Null:
      return row.set(column, {});
    case Kind::Literal:
      return set_literal(row, column, value.text);
    case Kind::String:
      return row.set(column, text_value(value.text));
    case Kind::Array:
    case Kind::Object:
      make_canonical(value, type);
      return row.set(column, text_value(formats::json_text(value)));
  }
}

}  // namespace

void read_json(const std::filesystem::path& file, const std::string& shown, const RecordVisitor& visit) {
  TextInput input(file, shown);
  std::vector<std::string> names;
  RowBuffer row(0);
  const formats::JsonReader::Visitor pass_on = [&](JsonValue& record, std::size_t /*line*/) {
    if (record.kind != Kind::Object) input.fail("a row must be a JSON object");
    std::vector<JsonValue>& members = record.items;
    if (members.size() != names.size()) row = RowBuffer(members.size());
    names.resize(members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      names[i] = members[i].name;
      set_value(row, i, members[i], nullptr);
    }
    input.end_record();
    visit(names, row.values());
  };
  formats::JsonReader reader(input, {.takes_nan = true, .opens_arrays = true});
  try {
    while (reader.has_more()) reader.read(pass_on);
  } catch (const formats::JsonError& error) {
    input.fail(error.what());
  }
}

void set_json(RowBuffer& row, std::size_t column, std::string_view json) { set_json(row, column, json, {}); }

void set_json(RowBuffer& row, std::size_t column, std::string_view json, const Nesting& type) {
  if (std::optional<JsonValue> value = formats::parse_json(json)) return set_value(row, column, *value, &type);
  row.set(column, text_value(json));
}

}  // namespace rerunproof
