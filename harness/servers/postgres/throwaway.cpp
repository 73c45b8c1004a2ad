#include "servers/postgres/throwaway.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "model/text.h"

namespace rerunproof::postgres {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMakeCluster =
    R"("$1/initdb" --no-sync --auth=trust --username=rerunproof --encoding=UTF8 --locale=C.UTF-8 data >/dev/null)";

// Parallel workers are not children of a backend, and so would not be confined with it.
constexpr const char* kServeCluster = R"(
"$1/postgres" -D data -k "$2" -p 5432 -c listen_addresses= -c fsync=off -c full_page_writes=off -c wal_level=minimal \
  -c max_wal_senders=0 -c autovacuum=off -c max_connections=400 -c shared_buffers=32MB -c timezone=UTC -c jit=off \
  -c max_prepared_transactions=64 -c max_parallel_workers=0 \
  -c dynamic_shared_memory_type=mmap -c log_min_messages=fatal -c log_min_error_statement=panic -c log_checkpoints=off)";

bool has_server(const fs::path& folder) {
  return ::access((folder / "initdb").c_str(), X_OK) == 0 && ::access((folder / "postgres").c_str(), X_OK) == 0;
}

// PostgreSQL refuses to run as root.
wire::Account server_account() {
  if (::geteuid() != 0) return {};
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* entry = ::getpwnam(name)) return {entry->pw_uid, entry->pw_gid};
  }
  throw Doubt("postgres: a throwaway server cannot run as root, and there is no user postgres or nobody");
}

wire::ServerRecipe cluster_recipe() {
  const std::optional<fs::path> programs = installed_server();
  if (!programs) {
    throw Doubt(
        "postgres: a throwaway cluster needs PostgreSQL's server; install it (on Debian, the package postgresql), "
        "put its initdb on the PATH, or give a server's DSN");
  }
  return {"postgres", *programs, kMakeCluster, kServeCluster, "QUIT", {}, server_account()};
}

}  // namespace

std::optional<fs::path> installed_server() {
  const char* path = std::getenv("PATH");
  std::error_code absent;
  for (const std::string& folder : split(path != nullptr ? path : "", ':')) {
    const fs::path real = fs::canonical(fs::path(folder) / "initdb", absent).parent_path();
    if (!absent && has_server(real)) return real;
  }
  constexpr int kNewest = 40;
  for (int version = kNewest; version > 0; --version) {
    for (const char* start : {"/usr/lib/postgresql/", "/usr/pgsql-", "/usr/lib/postgresql"}) {
      const fs::path folder = start + std::to_string(version) + "/bin";
      if (has_server(folder)) return folder;
    }
  }
  return std::nullopt;
}

ThrowawayServer::ThrowawayServer() : keeper_(cluster_recipe()) {
  keeper_.await_ready([this] { const Connection probe(with_database(settings(), "postgres")); });
}

Settings ThrowawayServer::settings() const {
  return {{"host", folder()},     {"hostaddr", ""},       {"port", "5432"},
          {"user", "rerunproof"}, {"sslmode", "disable"}, {"channel_binding", "disable"},
          {"requirepeer", ""},    {"options", ""},        {"target_session_attrs", "any"}};
}

}  // namespace rerunproof::postgres
