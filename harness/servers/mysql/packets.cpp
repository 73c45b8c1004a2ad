#include "servers/mysql/packets.h"

#include <vector>

#include "servers/relay/channel.h"

namespace rerunproof::mysql {
namespace {

constexpr std::size_t kHeaderSize = 4;
constexpr std::size_t kLongestPart = 0xffffff;
constexpr unsigned kUnknownError = 1105;

}  // namespace

std::optional<Packet> take_packet(std::string_view& bytes, std::size_t limit) {
  std::string_view rest = bytes;
  std::vector<std::string_view> parts;
  Packet packet;
  while (parts.empty() || parts.back().size() == kLongestPart) {
    if (rest.size() < kHeaderSize) return std::nullopt;
    const std::size_t size = take_number(rest, 3);
    packet.next_number = static_cast<std::uint8_t>(take_number(rest, 1) + 1);
    if (parts.size() * kLongestPart + size > limit) throw wire::BadMessage("a packet is longer than MySQL allows");
    if (rest.size() < size) return std::nullopt;
    parts.push_back(take_bytes(rest, size));
  }
  for (const std::string_view part : parts) packet.payload += part;
  bytes = rest;
  return packet;
}

std::string make_packet(std::string_view payload, std::uint8_t& number) {
  std::string bytes;
  for (std::size_t at = 0; at <= payload.size(); at += kLongestPart) {
    const std::string_view part = payload.substr(at, kLongestPart);
    (bytes += number_field(part.size(), 3) + number_field(number++, 1)) += part;
  }
  return bytes;
}

std::string_view take_bytes(std::string_view& payload, std::uint64_t count) {
  if (payload.size() < count) throw wire::BadMessage("a packet ends in the middle of a field");
  const std::string_view taken = payload.substr(0, count);
  payload.remove_prefix(count);
  return taken;
}

std::uint64_t take_number(std::string_view& payload, std::size_t size) {
  const std::string_view bytes = take_bytes(payload, size);
  std::uint64_t number = 0;
  while (size-- > 0) number = number << 8 | static_cast<unsigned char>(bytes[size]);
  return number;
}

std::uint64_t take_count(std::string_view& payload) {
  const std::uint64_t first = take_number(payload, 1);
  return first < 0xfc ? first : take_number(payload, first == 0xfc ? 2 : first == 0xfd ? 3 : 8);
}

std::string_view take_text(std::string_view& payload) {
  const std::string_view text = take_bytes(payload, payload.find('\0'));
  payload.remove_prefix(1);
  return text;
}

std::string number_field(std::uint64_t number, std::size_t size) {
  std::string bytes;
  for (; size > 0; --size, number >>= 8) bytes += static_cast<char>(number);
  return bytes;
}

std::size_t status_offset(std::string_view payload) {
  std::string_view rest = payload;
  if (take_number(rest, 1) != 0) return 3;  // An EOF has a count of warnings first.
  take_count(rest);                         // Rows
  take_count(rest);                         // The last id
  return payload.size() - rest.size();
}

std::uint32_t status_of(std::string_view payload) {
  take_bytes(payload, status_offset(payload));
  return static_cast<std::uint32_t>(take_number(payload, 2));
}

std::string error_payload(const std::string& reason) {
  return "\xff" + number_field(kUnknownError, 2) + "#HY000rerunproof: " + reason;
}

}  // namespace rerunproof::mysql
