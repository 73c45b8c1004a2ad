#include "stores/delta/deletion_vector.h"

#include <fmt/core.h>
#include <roaring/roaring.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <memory>

#include "compare/value.h"
#include "stores/raw_view.h"
#include "stores/store.h"

namespace rerunproof::delta {
namespace {

constexpr std::uint64_t kPortableMagic = 1681511377;
constexpr std::size_t kEncodedUuidLength = 20;
constexpr std::string_view kZ85Digits =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

[[noreturn]] void vector_is_damaged() { throw Unreadable("a deletion vector is damaged or cut short"); }

// Five digits stand for four bytes.
std::string from_z85(std::string_view text) {
  if (text.size() % 5 != 0 || text.find_first_not_of(kZ85Digits) != std::string_view::npos) vector_is_damaged();
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    std::uint64_t number = 0;
    for (const char digit : text.substr(0, 5)) number = number * kZ85Digits.size() + kZ85Digits.find(digit);
    for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(number >> shift);
  }
  return bytes;
}

std::uint64_t take_number(std::string_view& bytes, std::size_t width, bool is_big_endian = false) {
  if (bytes.size() < width) vector_is_damaged();
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < width; ++i)
    number = number << 8U | static_cast<unsigned char>(bytes[is_big_endian ? i : width - 1 - i]);
  bytes.remove_prefix(width);
  return number;
}

// In a file, a vector stands between its size and its checksum.
std::string stored_vector(const DeletionVector& vector, const std::filesystem::path& table) {
  if (vector.place.size() < kEncodedUuidLength) vector_is_damaged();
  const std::size_t prefix = vector.place.size() - kEncodedUuidLength;
  const std::filesystem::path name = std::filesystem::path(vector.place.substr(0, prefix)) /
                                     ("deletion_vector_" + uuid_text(from_z85(vector.place.substr(prefix))) + ".bin");
  const LiveFile file(table / name);
  if (!file.exists()) throw Unreadable(name.string() + ": the file is missing");
  if (vector.size > file.size()) vector_is_damaged();
  if (file.read(0, 1) != "\1") throw Doubt(name.string() + ": rerunproof cannot read this version of deletion vectors");
  const std::string framed = file.read(vector.offset, vector.size + 8);
  std::string_view rest = framed;
  if (framed.size() != vector.size + 8 || take_number(rest, 4, true) != vector.size) vector_is_damaged();
  std::string bytes(rest.substr(0, vector.size));
  rest.remove_prefix(vector.size);
  boost::crc_32_type checksum;
  checksum.process_bytes(bytes.data(), bytes.size());
  if (take_number(rest, 4, true) != checksum.checksum()) vector_is_damaged();
  return bytes;
}

}  // namespace

std::vector<std::uint64_t> deleted_rows(const DeletionVector& vector, const std::filesystem::path& table) {
  const std::string bytes = vector.storage == "i" ? from_z85(vector.place) : stored_vector(vector, table);
  std::string_view rest = bytes;
  if (take_number(rest, 4) != kPortableMagic)
    throw Doubt("the Delta table uses a format of deletion vectors which rerunproof cannot read");
  std::vector<std::uint64_t> rows;
  for (std::uint64_t buckets = take_number(rest, 8); buckets > 0; --buckets) {
    const std::uint64_t high = take_number(rest, 4) << 32U;
    const std::size_t size = roaring_bitmap_portable_deserialize_size(rest.data(), rest.size());
    if (size == 0) vector_is_damaged();
    const std::unique_ptr<roaring_bitmap_t, decltype(&roaring_bitmap_free)> bitmap(
        roaring_bitmap_portable_deserialize_safe(rest.data(), size), roaring_bitmap_free);
    if (!bitmap) vector_is_damaged();
    rest.remove_prefix(size);
    std::vector<std::uint32_t> lows(roaring_bitmap_get_cardinality(bitmap.get()));
    roaring_bitmap_to_uint32_array(bitmap.get(), lows.data());
    for (const std::uint32_t low : lows) rows.push_back(high | low);
  }
  if (!std::ranges::is_sorted(rows)) vector_is_damaged();
  return rows;
}

}  // namespace rerunproof::delta
