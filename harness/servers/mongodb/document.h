#pragma once

#include <bson/bson.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// BSON documents, as their bytes.
namespace rerunproof::mongodb {

inline constexpr std::string_view kEmptyDocument("\5\0\0\0\0", 5);

// One field, which borrows its document's bytes. One that is absent, or of another type, gives an empty value.
class Field {
 public:
  Field() = default;
  explicit Field(const bson_iter_t& place) : place_(place), is_present_(true) {}

  explicit operator bool() const { return is_present_; }
  const bson_iter_t* get() const { return &place_; }

  std::string_view name() const { return is_present_ ? bson_iter_key(get()) : ""; }
  bson_type_t type() const { return is_present_ ? bson_iter_type(get()) : BSON_TYPE_EOD; }
  bool is_true() const { return is_present_ && bson_iter_as_bool(get()); }
  std::int64_t number() const { return is_present_ ? bson_iter_as_int64(get()) : 0; }
  std::string_view text() const;      // Of a string, or of binary data.
  std::string_view document() const;  // Or array.

  Field operator[](std::string_view name) const;

 private:
  bson_iter_t place_ = {};
  bool is_present_ = false;
};

// Those before any damage.
std::vector<Field> fields_of(std::string_view document);
Field field_of(std::string_view document, std::string_view name);

// Whether its own fields are whole. Those of the documents in it are not looked at.
bool is_whole_document(std::string_view bytes);

// The documents of a text that has one after another.
std::vector<std::string_view> documents_in(std::string_view series);

// As relaxed Extended JSON.
std::string json_of(std::string_view document);

class Builder {
 public:
  using Names = std::initializer_list<std::string_view>;

  Builder() : built_(bson_new(), bson_destroy) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Builder& text(std::string_view name, std::string_view value);
  Builder& number(std::string_view name, std::int32_t value);
  Builder& flag(std::string_view name, bool value);
  Builder& binary(std::string_view name, std::string_view value, bson_subtype_t subtype = BSON_SUBTYPE_BINARY);
  Builder& document(std::string_view name, std::string_view value);
  Builder& array(std::string_view name, std::string_view items);  // Their names must be 0, 1 and so on.
  Builder& documents(std::string_view name, const std::vector<std::string_view>& items);
  Builder& texts(std::string_view name, const std::vector<std::string>& items);
  Builder& field(std::string_view name, const Field& value);
  Builder& fields(std::string_view document, Names except = {});
  Builder& json(const char* members);

  std::string finish() const;

 private:
  std::shared_ptr<_bson_t> built_;
};

// Lets libbson read the bytes where they are.
class Borrowed {
 public:
  explicit Borrowed(std::string_view document);
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  const bson_t* get() const { return &document_; }

 private:
  bson_t document_;
};

inline std::string_view bytes_of(const bson_t* document) {
  return {reinterpret_cast<const char*>(bson_get_data(document)), document->len};
}

}  // namespace rerunproof::mongodb
