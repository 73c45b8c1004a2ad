#include "servers/kind.h"

namespace rerunproof {
namespace redis {
namespace {

// An array of strings.
bool is_command(std::string_view first_bytes) {
  const std::size_t end = first_bytes.find_first_not_of("0123456789", 1);
  return first_bytes.starts_with('*') && end != std::string_view::npos && first_bytes.substr(end).starts_with("\r\n$");
}

}  // namespace
}  // namespace redis

extern const ServerKind kRedis = {.name = "redis",
                                  .noun = "Redis",
                                  .ports = {6379},
                                  .sockets = {"*/redis*.sock"},
                                  .recognises = redis::is_command,
                                  .is_mostly_a_source = true};

}  // namespace rerunproof
