#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/state.h"

// The canonical cell. Every store turns its own types into these, so the same logical rows have one checksum.
//
//   NULL               Null
//   integer, boolean   Integer; false is 0 and true is 1
//   float, decimal     By value, so 12, 12.0 and 12.00 are one Integer, and 1.50 and 1.5 one Real. A float, of 32 bits
//                      or 64, stands for its shortest decimal spelling. There is one zero and one NaN. A number that
//                      neither 64-bit type holds exactly is a Decimal, and keeps every digit.
//   date               Text: 2026-03-01
//   timestamp          Text, in UTC, with as much of a fraction as it has: 2026-03-01T08:28:00.25Z. One without a
//                      zone is taken as UTC.
//   text               Text, as UTF-8, byte for byte. It is never read as a number or a time.
//   blob               Blob
//   list, struct, map  Text: compact JSON with sorted keys
//   anything else      Text, as the store prints it
namespace rerunproof {

// A canonical cell that borrows its bytes.
struct Value {
  enum class Type : char { Null, Integer, Real, Decimal, Text, Blob };

  Type type = Type::Null;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view bytes;  // Of a Decimal, a Text or a Blob.
};

inline Value integer_value(std::int64_t number) { return {.type = Value::Type::Integer, .integer = number}; }
inline Value text_value(std::string_view text) { return {.type = Value::Type::Text, .bytes = text}; }
inline Value blob_value(std::string_view bytes) { return {.type = Value::Type::Blob, .bytes = bytes}; }
Value real_value(double number);
Value float_value(float number);

// A number as JSON spells it: no plus sign, blank or leading zero. Nothing if `text` is not one.
// A Decimal borrows from `storage`.
std::optional<Value> number_value(std::string_view text, std::string& storage);

// These count from 1970-01-01 in UTC. `ticks_per_second` is a power of ten.
std::string date_text(std::int64_t days);
std::string timestamp_text(std::int64_t ticks, std::int64_t ticks_per_second);

inline constexpr std::size_t kUuidBytes = 16;
std::string uuid_text(std::string_view bytes);

std::optional<double> number_in(const Value& value);
void assign(Cell& cell, const Value& value);

// Receives the rows of one relation. The values are valid during the call only.
class RowSink {
 public:
  virtual ~RowSink() = default;
  virtual void add(std::span<const Value> row) = 0;
};

// A row that owns its bytes, for stores that convert their cells. Setting a cell leaves the others as they are.
class RowBuffer {
 public:
  explicit RowBuffer(std::size_t width) : values_(width), storage_(width) {}
  // A copy would point into the original.
  RowBuffer(RowBuffer&&) = default;
  RowBuffer& operator=(RowBuffer&&) = default;

  void clear() { values_.assign(values_.size(), Value{}); }
  void set(std::size_t column, const Value& value);
  // As number_value(), and text if it is no number.
  void set_number(std::size_t column, std::string_view text);
  std::span<const Value> values() const { return values_; }

 private:
  std::vector<Value> values_;
  std::vector<std::string> storage_;
};

}  // namespace rerunproof
