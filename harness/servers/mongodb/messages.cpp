#include "servers/mongodb/messages.h"

#include <fmt/core.h>

#include <boost/endian/conversion.hpp>
#include <cstring>

#include "servers/mongodb/document.h"
#include "servers/relay/channel.h"

namespace rerunproof::mongodb {
namespace {

constexpr std::uint32_t kOpReply = 1;
constexpr std::uint32_t kOpQuery = 2004;
constexpr std::uint32_t kOpMsg = 2013;
constexpr std::uint32_t kHasChecksum = 1;
constexpr std::uint32_t kMoreToCome = 2;
constexpr std::uint32_t kRequiredFlags = 0xffff;
constexpr std::size_t kNumberSize = 4;
constexpr std::size_t kHeaderSize = 16;
constexpr std::size_t kLargestMessage = 48'000'000;  // The server's own limit.

std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw wire::BadMessage("a part of a message is longer than the message");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint32_t first_number(std::string_view bytes) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(take_bytes(bytes, kNumberSize).data()));
}

std::uint32_t take_number(std::string_view& bytes) { return first_number(take_bytes(bytes, kNumberSize)); }

std::string_view take_name(std::string_view& bytes) {
  const std::string_view name = take_bytes(bytes, bytes.find('\0'));
  bytes.remove_prefix(1);
  return name;
}

std::string_view take_document(std::string_view& bytes) {
  const std::string_view document = take_bytes(bytes, first_number(bytes));
  if (!is_whole_document(document)) throw wire::BadMessage("a message holds a document that is not BSON");
  return document;
}

struct Sequence {
  std::string_view name;
  std::string_view documents;
};

Sequence take_sequence(std::string_view& bytes) {
  std::string_view section = take_bytes(bytes, first_number(bytes));
  take_number(section);
  const std::string_view name = take_name(section);
  return {name, section};
}

void read_sections(std::string_view bytes, Message& message) {
  const std::uint32_t flags = take_number(bytes);
  if ((flags & kRequiredFlags & ~(kHasChecksum | kMoreToCome)) != 0)
    throw wire::BadMessage("a message has an unknown flag");
  if ((flags & kHasChecksum) != 0) bytes = take_bytes(bytes, bytes.size() - kNumberSize);
  message.wants_no_reply = (flags & kMoreToCome) != 0;
  while (!bytes.empty()) {
    const std::string_view start = bytes;
    const char kind = take_bytes(bytes, 1).front();
    if (kind == 0 && message.body.empty()) {
      message.body = take_document(bytes);
    } else if (kind == 1) {
      take_sequence(bytes);
      message.sequences += start.substr(0, start.size() - bytes.size());
    } else {
      throw wire::BadMessage("a message has a section that the protocol does not allow");
    }
  }
  if (message.body.empty()) throw wire::BadMessage("a message has no body");
}

void read_query(std::string_view bytes, Message& message) {
  take_number(bytes);
  const std::string_view collection = take_name(bytes);
  if (!collection.ends_with(".$cmd")) throw wire::BadMessage("the driver is too old: it queries with OP_QUERY");
  take_bytes(bytes, 2 * kNumberSize);
  std::string_view command = take_document(bytes);
  if (const Field wrapped = field_of(command, "$query")) command = wrapped.document();
  message.body = Builder().fields(command, {"$db"}).text("$db", collection.substr(0, collection.find('.'))).finish();
  message.is_legacy = true;
}

std::string number_fields(std::initializer_list<std::uint32_t> numbers) {
  std::string bytes;
  for (const std::uint32_t number : numbers) {
    unsigned char field[kNumberSize];
    boost::endian::store_little_u32(field, number);
    bytes.append(std::begin(field), std::end(field));
  }
  return bytes;
}

}  // namespace

bool is_message(std::string_view first_bytes) {
  if (first_bytes.size() < kHeaderSize) return false;
  const std::uint32_t opcode = first_number(first_bytes.substr(kHeaderSize - kNumberSize));
  return opcode == kOpMsg || opcode == kOpQuery;
}

std::vector<std::string_view> Message::documents(std::string_view name) const {
  std::vector<std::string_view> found;
  for (const Field& item : fields_of(field_of(body, name).document())) found.push_back(item.document());
  for (std::string_view rest = sequences; !rest.empty();) {
    rest.remove_prefix(1);
    Sequence sequence = take_sequence(rest);
    while (sequence.name == name && !sequence.documents.empty()) found.push_back(take_document(sequence.documents));
  }
  return found;
}

std::optional<Message> take_message(std::string_view& bytes) {
  if (bytes.size() < kHeaderSize) return std::nullopt;
  std::string_view header = bytes.substr(0, kHeaderSize);
  const std::size_t size = take_number(header);
  Message message{.id = take_number(header), .answers = take_number(header)};
  const std::uint32_t opcode = take_number(header);
  if (!is_message(bytes)) throw wire::BadMessage(fmt::format("opcode {} is neither OP_MSG nor OP_QUERY", opcode));
  if (size < kHeaderSize || size > kLargestMessage)
    throw wire::BadMessage(fmt::format("a message claims to have {} bytes", size));
  if (bytes.size() < size) return std::nullopt;
  (opcode == kOpMsg ? read_sections : read_query)(take_bytes(bytes, size).substr(kHeaderSize), message);
  return message;
}

std::string bytes_of(const Message& message) {
  // An OP_REPLY has flags, a cursor of two numbers, a position and a count.
  const std::string start = message.is_legacy ? number_fields({0, 0, 0, 0, 1}) : number_fields({0}) + '\0';
  const auto size =
      static_cast<std::uint32_t>(kHeaderSize + start.size() + message.body.size() + message.sequences.size());
  return number_fields({size, message.id, message.answers, message.is_legacy ? kOpReply : kOpMsg}) + start +
         message.body + message.sequences;
}

}  // namespace rerunproof::mongodb
