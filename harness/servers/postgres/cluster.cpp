#include "servers/postgres/cluster.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "servers/postgres/copy.h"
#include "servers/relay/sockets.h"

namespace rerunproof::postgres {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kOldestVersion = 130000;
constexpr int kVersionWithStrategy = 150000;
constexpr int kTriesAtRest = 50;

// Holds the name of the main database, once it has one. It lies with the data, so that it is saved too.
constexpr const char* kMainFile = "data/rerunproof-main";

constexpr const char* kMakeCluster = R"(
"$1/initdb" --no-sync --auth=trust --username=rerunproof --encoding=UTF8 --locale=C.UTF-8 --wal-segsize=1 data >/dev/null)";

// Parallel workers are not children of a backend, and so would not be confined with it.
constexpr const char* kServeCluster = R"(
"$1/postgres" -D data -k "$2" -p 5432 -c listen_addresses= -c fsync=off -c full_page_writes=off -c wal_level=logical \
  -c wal_init_zero=off -c wal_recycle=off -c max_wal_size=64MB -c wal_buffers=512kB -c max_logical_replication_workers=0 \
  -c autovacuum=off -c max_connections=270 -c shared_buffers=32MB -c timezone=UTC -c jit=off \
  -c max_prepared_transactions=32 -c max_parallel_workers=0 -c restart_after_crash=off -c unix_socket_permissions=0777 \
  -c dynamic_shared_memory_type=mmap -c log_min_messages=fatal -c log_min_error_statement=panic -c log_checkpoints=off)";

ServerFolder::Rules rules_for(const ServerContext& context) {
  ServerFolder::Rules rules{.name = "postgres",
                            .programs = require_program(*find_server_kind("postgres")).parent_path(),
                            .writable = context.passthrough,
                            .needs_an_ordinary_user = true};
  if (!context.files.empty()) rules.writable.push_back(context.files.parent_path());
  return rules;
}

bool is_for_upkeep(const std::string& database) {
  return database == "postgres" || database == "template0" || database == "template1";
}

}  // namespace

std::optional<fs::path> installed_server() {
  constexpr int kNewest = 40;
  std::vector<std::string> folders;
  for (int version = kNewest; version > 0; --version) {
    for (const char* start : {"/usr/lib/postgresql/", "/usr/pgsql-", "/usr/lib/postgresql"})
      folders.push_back(start + std::to_string(version) + "/bin");
  }
  const std::optional<fs::path> program = find_program("initdb", folders);
  return program && fs::exists(program->parent_path() / "postgres") ? program : std::nullopt;
}

Cluster::Cluster(ServerOptions options, const ServerContext& context)
    : options_(std::move(options)), folder_(rules_for(context)) {}

Settings Cluster::settings_for(const std::string& database) const {
  // The empty ones keep libpq from reading the user's environment.
  return {{"host", folder()},
          {"hostaddr", ""},
          {"port", "5432"},
          {"user", kOwnName},
          {"sslmode", "disable"},
          {"channel_binding", "disable"},
          {"requirepeer", ""},
          {"dbname", database},
          {"target_session_attrs", "any"},
          {"options", "-c statement_timeout=0 -c default_transaction_read_only=off"}};
}

void Cluster::start() {
  // A copy of a running server names that server's process and memory.
  fs::remove(folder() / "data/postmaster.pid");
  folder_.start(kServeCluster, "QUIT", [this] {
    // Each attempt costs the server a process, so they begin only once it says that it is ready.
    std::ifstream status(folder() / "data/postmaster.pid");
    const std::string text(std::istreambuf_iterator<char>(status), {});
    if (text.find("\nready") == std::string::npos) throw Doubt("it is not ready");
    admin_.emplace(settings_for("postgres"));
  });
  saved_at_ = log_position();
}

void Cluster::create() {
  folder_.run(kMakeCluster);
  start();
  if (PQserverVersion(admin_->get()) < kOldestVersion) throw Doubt("postgres: the server must be version 13 or later");
  if (options_.copy.empty()) return void(admit(kOwnName, kOwnName));
  admin_.reset();
  write_file(folder() / kMainFile, copy_database(options_, folder_, settings_for("template1")));
}

Connection& Cluster::admin() {
  if (!std::exchange(has_content_, true)) create();
  if (!folder_.is_running()) start();
  // A pipeline may end every session but its own.
  if (admin_ && PQconsumeInput(admin_->get()) + PQconsumeInput(admin_->get()) < 2) admin_.reset();
  if (!admin_) admin_.emplace(settings_for("postgres"));
  return *admin_;
}

void Cluster::stop(const std::string& signal) {
  admin_.reset();
  folder_.stop(signal);
}

TextRows Cluster::ask(const std::string& sql) {
  const std::lock_guard lock(mutex_);
  return admin().run(sql);
}

std::string Cluster::main_database() const {
  return fs::exists(folder() / kMainFile) ? read_file(folder() / kMainFile) : kOwnName;
}

bool Cluster::has_database(const std::string& name) {
  return !ask("select from pg_database where datname = " + admin().literal(name) + "::name").empty();
}

// The default database takes the first name that a command asks for, since many spell theirs out in some places and
// leave it to the environment in others. One that the command made itself takes its place, if that is still empty.
bool Cluster::may_become_main(const std::string& name) {
  if (main_database() != kOwnName || name == kOwnName || is_for_upkeep(name) || !has_database(kOwnName)) return false;
  return !has_database(name) ||
         Connection(settings_for(kOwnName)).run("select from pg_class where oid >= 16384").empty();
}

std::string Cluster::admit(const std::string& user, std::string database) {
  const std::lock_guard lock(mutex_);
  if (ask("select from pg_roles where rolname = " + admin().literal(user) + "::name").empty())
    ask("create role " + quote_name(user) + " superuser createdb createrole replication login");
  if (database == kOwnName) database = main_database();
  if (may_become_main(database)) {
    if (!has_database(database)) {
      if (!ask("select from pg_stat_activity where datname = 'rerunproof'").empty()) return kOwnName;
      ask(fmt::format("alter database {} rename to {}", kOwnName, quote_name(database)));
    }
    write_file(folder() / kMainFile, database);
  }
  if (!has_database(database)) {
    ask(fmt::format("create database {} owner {} template template0{}", quote_name(database), quote_name(user),
                    PQserverVersion(admin().get()) >= kVersionWithStrategy ? " strategy file_copy" : ""));
  }
  return database;
}

std::vector<std::string> Cluster::databases() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names = {""};
  for (const auto& row : ask("select datname from pg_database where datallowconn and oid <> 1 order by 1"))
    (row[0] == main_database() ? names.front() : names.emplace_back()) = row[0];
  return names;
}

bool Cluster::roll_back_prepared() {
  const TextRows prepared = ask("select gid, database from pg_prepared_xacts");
  for (const auto& transaction : prepared) {
    Connection inside(settings_for(transaction[1]));
    inside.run("rollback prepared " + inside.literal(transaction[0]));
  }
  return !prepared.empty();
}

// A slot moves without a word in the log.
std::string Cluster::log_position() {
  return ask(
      "select concat(pg_current_wal_insert_lsn(), array(select slot_name || confirmed_flush_lsn from "
      "pg_replication_slots order by 1))")[0][0];
}

std::string Cluster::save() {
  const std::lock_guard lock(mutex_);
  admin();
  stop("INT");
  return saved_ = folder_.save();
}

// Recovery would empty them.
bool Cluster::has_unlogged_tables() const {
  std::error_code dropped;
  for (fs::recursive_directory_iterator each(folder() / "data/base", dropped); each != fs::end(each);
       each.increment(dropped)) {
    if (each->path().native().ends_with("_init")) return true;
  }
  return false;
}

std::optional<std::string> Cluster::save_running() {
  const std::lock_guard lock(mutex_);
  if (has_unlogged_tables()) return std::nullopt;
  if (log_position() == saved_at_) return saved_;
  // Another connection's statement may still be under way, and the files are whole only if nothing was logged
  // meanwhile.
  for (int tries = 0; tries < kTriesAtRest; ++tries, std::this_thread::sleep_for(20ms)) {
    ask("checkpoint");
    const std::string position = log_position();
    const bool is_at_rest = ask("select from pg_stat_activity where state = 'active' and pid <> pg_backend_pid() and "
                                "query ~* '^\\s*(create|drop|alter)\\s+database'")
                                .empty();
    try {
      const std::string name = folder_.save();
      if (!is_at_rest || log_position() != position) continue;
      saved_at_ = position;
      return saved_ = name;
    } catch (const Doubt&) {
      // A file went while it was being read.
    }
  }
  return std::nullopt;
}

void Cluster::load(const std::string& name) {
  const std::lock_guard lock(mutex_);
  stop("");
  has_content_ = true;
  folder_.load(saved_ = name);
}

}  // namespace rerunproof::postgres
