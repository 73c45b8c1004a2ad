#include "servers/redis/protocol.h"

#include <fmt/core.h>

extern "C" {
#include <hiredis/hiredis.h>
}

#include <charconv>
#include <utility>

#include "servers/relay/channel.h"

namespace rerunproof::redis {
namespace {

// The server's own limits.
constexpr std::size_t kLongestLine = 64 << 10;
constexpr std::int64_t kLargestSize = 512 << 20;
constexpr std::size_t kLongestMessage = 1 << 30;

// From a line such as $5. That of a null is -1.
std::int64_t size_in(std::string_view line) {
  std::int64_t size = 0;
  const auto [end, error] = std::from_chars(line.data() + 1, line.data() + line.size(), size);
  if (error != std::errc() || end != line.data() + line.size() || size < -1 || size > kLargestSize)
    throw wire::BadMessage("a message has a length that Redis does not allow");
  return size;
}

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find("\r\n"));
  bytes.remove_prefix(line.size() + 2);
  return line;
}

std::optional<Words> take_inline_command(std::string_view& bytes) {
  const std::size_t end = bytes.find('\n');
  if (std::min(end, bytes.size()) > kLongestLine) throw wire::BadMessage("an inline command is too long");
  if (end == std::string_view::npos) return std::nullopt;
  const std::string line(bytes.substr(0, end));
  int count = 0;
  sds* parts = line.find('\0') == std::string::npos ? sdssplitargs(line.c_str(), &count) : nullptr;
  if (parts == nullptr) throw wire::BadMessage("this is not a command in Redis's protocol");
  Words words;
  for (int i = 0; i < count; ++i) words.emplace_back(parts[i], sdslen(parts[i]));
  sdsfreesplitres(parts, count);
  bytes.remove_prefix(end + 1);
  return words;
}

}  // namespace

std::optional<std::string_view> Scanner::take_value(std::string_view& bytes) {
  while (missing_ > 0) {
    if (scanned_ > kLongestMessage) throw wire::BadMessage("a message is longer than 1 GiB");
    const std::string_view rest = bytes.substr(scanned_);
    const std::size_t end = rest.find("\r\n");
    if (std::min(end, rest.size() - 1) > kLongestLine && !rest.empty()) throw wire::BadMessage("a line is too long");
    if (end == std::string_view::npos) return std::nullopt;
    const auto is_one_of = [&](std::string_view types) { return types.find(rest.front()) != std::string_view::npos; };
    std::size_t length = end + 2;
    if (is_one_of("$=!")) {
      const std::int64_t size = size_in(rest.substr(0, end));
      if (size >= 0) length += size + 2;
      if (rest.size() < length) return std::nullopt;
    } else if (is_one_of("*~>%|")) {
      const std::size_t count = std::max<std::int64_t>(size_in(rest.substr(0, end)), 0);
      // Attributes come before the value that they describe.
      missing_ += (is_one_of("%|") ? 2 * count : count) + (is_one_of("|") ? 1 : 0);
    } else if (!is_one_of("+-:_,#(")) {
      throw wire::BadMessage("a message has a type that Redis does not know");
    }
    scanned_ += length;
    --missing_;
  }
  const std::string_view value = bytes.substr(0, std::exchange(scanned_, 0));
  bytes.remove_prefix(value.size());
  missing_ = 1;
  return value;
}

std::optional<Words> Scanner::take_command(std::string_view& bytes) {
  if (!bytes.starts_with('*')) return take_inline_command(bytes);
  std::optional<std::string_view> array = take_value(bytes);
  if (!array) return std::nullopt;
  Words words;
  for (take_line(*array); !array->empty(); array->remove_prefix(words.back().size() + 2)) {
    const std::string_view line = take_line(*array);
    if (!line.starts_with('$') || size_in(line) < 0) throw wire::BadMessage("a command has a part that is no string");
    words.emplace_back(array->substr(0, size_in(line)));
  }
  return words;
}

std::string encoded(const Words& command) {
  std::string bytes = fmt::format("*{}\r\n", command.size());
  for (const std::string& word : command)
    bytes.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
  return bytes;
}

}  // namespace rerunproof::redis
