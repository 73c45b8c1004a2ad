#include <fmt/core.h>

#include <algorithm>

#include "servers/kind.h"

namespace rerunproof {

extern const ServerKind kPostgres;
extern const ServerKind kMysql;
extern const ServerKind kMongodb;
extern const ServerKind kRedis;
extern const ServerKind kHttp;
extern const ServerKind kS3;

const std::vector<const ServerKind*>& all_server_kinds() {
  static const std::vector<const ServerKind*> all = {&kPostgres, &kMysql, &kMongodb, &kRedis, &kHttp, &kS3};
  return all;
}

const ServerKind* find_server_kind(std::string_view name) {
  const auto found = std::ranges::find(all_server_kinds(), name, &ServerKind::name);
  return found == all_server_kinds().end() ? nullptr : *found;
}

std::filesystem::path require_program(const ServerKind& kind) {
  if (const auto program = kind.find()) return *program;
  throw Doubt(fmt::format("{}: a throwaway server needs {}, which is not installed; get it with: {}", kind.name,
                          kind.noun, kind.remedy));
}

}  // namespace rerunproof
