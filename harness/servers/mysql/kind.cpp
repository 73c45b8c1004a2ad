#include "servers/kind.h"

namespace rerunproof {
namespace mysql {
namespace {

using namespace std::string_literals;

// The answer to a greeting is the packet numbered 1, and starts with capabilities, of which protocol 4.1 is one.
bool is_handshake_response(std::string_view first_bytes) {
  constexpr std::size_t kShortest = 36;
  return first_bytes.size() >= kShortest && first_bytes[2] == 0 && first_bytes[3] == 1 && (first_bytes[5] & 2) != 0;
}

std::string any_greeting() {
  const std::string body = "\x0a"s + "8.0.0\0"s + "\1\0\0\0"s + "12345678\0"s + "\xff\xff\x2d\2\0\x08\0\x15"s +
                           std::string(10, '\0') + "123456789012\0mysql_native_password\0"s;
  return static_cast<char>(body.size()) + "\0\0\0"s + body;
}

}  // namespace
}  // namespace mysql

extern const ServerKind kMysql = {.name = "mysql",
                                  .noun = "MySQL",
                                  .ports = {3306},
                                  .sockets = {"*/mysql*.sock", "*/mariadb*.sock"},
                                  .recognises = mysql::is_handshake_response,
                                  .greeting = mysql::any_greeting()};

}  // namespace rerunproof
