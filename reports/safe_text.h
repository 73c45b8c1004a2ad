#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text from a pipeline or its data can hold any bytes. Every format passes it through here first.
namespace rerunproof {

// One line of valid UTF-8 that XML allows and a terminal only shows. Control characters, invalid bytes and marks that
// reorder text are spelt out: \n, \x1b, \u202e.
std::string printable(std::string_view text);

// The same, cut to `limit` characters, of which the last is then an ellipsis.
std::string printable(std::string_view text, std::size_t limit);

// The last `limit` lines of a program's output, without its colour codes, each printable and of bounded length.
std::vector<std::string> last_lines(std::string_view output, std::size_t limit);

// A printable line that no CI runner takes for a command, such as ::error:: or ##[group].
std::string without_log_commands(std::string line);

// How many columns printable text takes on a terminal.
std::size_t columns_of(std::string_view text);

// Any bytes as valid UTF-8, and back. An invalid byte B becomes the private character U+EF00 + B; the bytes of a
// character that is already in that range are treated as invalid, so nothing is lost.
std::string bytes_to_utf8(std::string_view bytes);
std::string utf8_to_bytes(std::string_view text);

}  // namespace rerunproof
