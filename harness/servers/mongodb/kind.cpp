#include "servers/kind.h"

namespace rerunproof {
namespace mongodb {
namespace {

// OP_MSG or OP_QUERY, after a length and two ids.
bool is_message(std::string_view first_bytes) {
  using namespace std::string_view_literals;
  constexpr std::size_t kOpcodeAt = 12;
  const std::string_view opcode = first_bytes.substr(std::min(kOpcodeAt, first_bytes.size()), 4);
  return opcode == "\xdd\x07\0\0"sv || opcode == "\xd4\x07\0\0"sv;
}

}  // namespace
}  // namespace mongodb

extern const ServerKind kMongodb = {.name = "mongodb",
                                    .noun = "MongoDB",
                                    .ports = {27017},
                                    .sockets = {"*/mongodb-*.sock"},
                                    .recognises = mongodb::is_message};

}  // namespace rerunproof
