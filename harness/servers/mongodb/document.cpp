#include "servers/mongodb/document.h"

#include <algorithm>
#include <stdexcept>

namespace rerunproof::mongodb {
namespace {

const std::uint8_t* data_of(std::string_view bytes) { return reinterpret_cast<const std::uint8_t*>(bytes.data()); }
int length_of(std::string_view text) { return static_cast<int>(text.size()); }

bool start_reading(bson_iter_t& place, std::string_view document) {
  return document.size() >= kEmptyDocument.size() &&
         bson_iter_init_from_data(&place, data_of(document), document.size());
}

}  // namespace

std::string_view Field::text() const {
  std::uint32_t size = 0;
  const std::uint8_t* bytes = data_of("");
  if (type() == BSON_TYPE_UTF8) bytes = reinterpret_cast<const std::uint8_t*>(bson_iter_utf8(get(), &size));
  if (type() == BSON_TYPE_BINARY) bson_iter_binary(get(), nullptr, &size, &bytes);
  return {reinterpret_cast<const char*>(bytes), size};
}

std::string_view Field::document() const {
  if (type() != BSON_TYPE_DOCUMENT && type() != BSON_TYPE_ARRAY) return kEmptyDocument;
  std::uint32_t size = 0;
  const std::uint8_t* bytes = nullptr;
  (type() == BSON_TYPE_ARRAY ? bson_iter_array : bson_iter_document)(get(), &size, &bytes);
  return {reinterpret_cast<const char*>(bytes), size};
}

Field Field::operator[](std::string_view name) const { return field_of(document(), name); }

std::vector<Field> fields_of(std::string_view document) {
  std::vector<Field> fields;
  bson_iter_t place;
  if (!start_reading(place, document)) return fields;
  while (bson_iter_next(&place)) fields.emplace_back(place);
  return fields;
}

Field field_of(std::string_view document, std::string_view name) {
  bson_iter_t place;
  const bool is_found = start_reading(place, document) && bson_iter_find_w_len(&place, name.data(), length_of(name));
  return is_found ? Field(place) : Field();
}

bool is_whole_document(std::string_view bytes) {
  bson_iter_t place;
  if (!start_reading(place, bytes)) return false;
  while (bson_iter_next(&place)) {
  }
  return place.err_off == 0;
}

std::vector<std::string_view> documents_in(std::string_view series) {
  std::vector<std::string_view> documents;
  const std::unique_ptr<bson_reader_t, void (*)(bson_reader_t*)> reader(
      bson_reader_new_from_data(data_of(series), series.size()), bson_reader_destroy);
  while (const bson_t* document = bson_reader_read(reader.get(), nullptr)) documents.push_back(bytes_of(document));
  return documents;
}

std::string json_of(std::string_view document) {
  const std::unique_ptr<char, void (*)(void*)> json(bson_as_relaxed_extended_json(Borrowed(document).get(), nullptr),
                                                    bson_free);
  return json ? json.get() : std::string(document);
}

Borrowed::Borrowed(std::string_view document) {
  if (!bson_init_static(&document_, data_of(document), document.size())) bson_init(&document_);
}

Builder& Builder::text(std::string_view name, std::string_view value) {
  bson_append_utf8(built_.get(), name.data(), length_of(name), value.data(), length_of(value));
  return *this;
}

Builder& Builder::number(std::string_view name, std::int32_t value) {
  bson_append_int32(built_.get(), name.data(), length_of(name), value);
  return *this;
}

Builder& Builder::flag(std::string_view name, bool value) {
  bson_append_bool(built_.get(), name.data(), length_of(name), value);
  return *this;
}

Builder& Builder::binary(std::string_view name, std::string_view value, bson_subtype_t subtype) {
  bson_append_binary(built_.get(), name.data(), length_of(name), subtype, data_of(value), length_of(value));
  return *this;
}

Builder& Builder::document(std::string_view name, std::string_view value) {
  bson_append_document(built_.get(), name.data(), length_of(name), Borrowed(value).get());
  return *this;
}

Builder& Builder::array(std::string_view name, std::string_view items) {
  bson_append_array(built_.get(), name.data(), length_of(name), Borrowed(items).get());
  return *this;
}

Builder& Builder::documents(std::string_view name, const std::vector<std::string_view>& items) {
  Builder list;
  for (std::size_t i = 0; i < items.size(); ++i) list.document(std::to_string(i), items[i]);
  return array(name, list.finish());
}

Builder& Builder::texts(std::string_view name, const std::vector<std::string>& items) {
  Builder list;
  for (std::size_t i = 0; i < items.size(); ++i) list.text(std::to_string(i), items[i]);
  return array(name, list.finish());
}

Builder& Builder::field(std::string_view name, const Field& value) {
  // The library would print a warning about an array whose first name is not 0.
  bson_iter_t first;
  const bool is_misnumbered = value.type() == BSON_TYPE_ARRAY && start_reading(first, value.document()) &&
                              bson_iter_next(&first) && Field(first).name() != "0";
  if (is_misnumbered) return document(name, value.document());
  if (value) bson_append_iter(built_.get(), name.data(), length_of(name), value.get());
  return *this;
}

Builder& Builder::fields(std::string_view document, Names except) {
  for (const Field& each : fields_of(document)) {
    if (std::ranges::count(except, each.name()) == 0) field(each.name(), each);
  }
  return *this;
}

Builder& Builder::json(const char* members) {
  const std::string object = std::string("{") + members + "}";
  const decltype(built_) parsed(bson_new_from_json(data_of(object), length_of(object), nullptr), bson_destroy);
  if (!parsed) throw std::logic_error("not JSON: " + object);
  return fields(bytes_of(parsed.get()));
}

std::string Builder::finish() const { return std::string(bytes_of(built_.get())); }

}  // namespace rerunproof::mongodb
