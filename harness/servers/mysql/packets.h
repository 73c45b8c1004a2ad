#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The packets of MySQL's protocol, and the fields in them.
namespace rerunproof::mysql {

inline constexpr std::uint32_t kInTransaction = 0x1;
inline constexpr std::uint32_t kAutocommit = 0x2;
inline constexpr std::uint32_t kMoreResults = 0x8;
inline constexpr std::uint32_t kHasCursor = 0x40;
inline constexpr std::uint32_t kNoBackslashEscapes = 0x200;

struct Packet {
  std::string payload;
  std::uint8_t next_number = 0;  // That of the packet which follows or answers it.
};

// Takes one off the front, if all of it is there. A long one comes in several parts. Throws BadMessage.
std::optional<Packet> take_packet(std::string_view& bytes, std::size_t limit = 1 << 30);
// Moves `number` past the parts that it makes.
std::string make_packet(std::string_view payload, std::uint8_t& number);

// These throw BadMessage if the payload ends too soon.
std::string_view take_bytes(std::string_view& payload, std::uint64_t count);
std::uint64_t take_number(std::string_view& payload, std::size_t size);
std::uint64_t take_count(std::string_view& payload);  // A number that gives its own size.
std::string_view take_text(std::string_view& payload);

std::string number_field(std::uint64_t number, std::size_t size);

// Where an OK or an EOF has the session's status.
std::size_t status_offset(std::string_view payload);
std::uint32_t status_of(std::string_view payload);

std::string error_payload(const std::string& reason);

}  // namespace rerunproof::mysql
