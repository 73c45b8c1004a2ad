#include "servers/mysql/instance.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "servers/mysql/copy.h"
#include "servers/mysql/editing.h"
#include "servers/relay/sql_text.h"

namespace rerunproof::mysql {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableDump, definition, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dump, databases, tables, files, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Naming, main_database, insertions)

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kTriesAtRest = 100;
constexpr std::size_t kMostInsertionsKept = 10'000;
constexpr const char* kIndexFile = "index";

constexpr const char* kStorage = R"(--no-defaults --datadir="$2/server" --innodb-log-file-size=16M \
  --innodb-buffer-pool-size=64M --innodb-log-buffer-size=2M --innodb-flush-log-at-trx-commit=0 --debug-no-sync \
  --innodb-flush-method=nosync --innodb-doublewrite=0 --innodb-use-native-aio=0 --innodb-stats-persistent=0 \
  --aria-pagecache-buffer-size=8M --key-buffer-size=4M --skip-name-resolve)";

constexpr const char* kInstall = R"(
PATH="$1:$1/../bin:$1/../scripts:$PATH" mariadb-install-db {} --skip-test-db --auth-root-authentication-method=normal &&
rm -r server/sys && mkdir -m 500 none)";

// It reads and writes no file for a client, and has no plugin to load. Text and the SQL mode are as in MySQL, as far as
// MariaDB allows: its ONLY_FULL_GROUP_BY would refuse queries that MySQL takes.
constexpr const char* kServe = R"(
"$1/mariadbd" {} --skip-networking --socket="$2/socket" --pid-file="$2/pid" --log-warnings=0 --max-connections=300 \
  --secure-file-priv="$2/none" --plugin-dir="$2/none" --skip-symbolic-links --max-delayed-threads=0 --local-infile \
  --max-allowed-packet=1G --default-time-zone=+00:00 --explicit-defaults-for-timestamp --character-set-server=utf8mb4 \
  --collation-server=utf8mb4_general_ci --sql-mode=STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION)";

constexpr const char* kAccountRow =
    "select json_remove(priv, '$.password_last_changed') from mysql.global_priv "
    "where user = 'rerunproof' and host = 'localhost'";

// A SELECT may wait for its client to read on.
constexpr const char* kBusyClients = R"(
select info rlike '^\\s*load\\s' from information_schema.processlist
where user = 'rerunproof' and command <> 'Sleep' and info is not null and state <> 'Writing to net')";

bool is_the_servers_own(const std::string& database) {
  return is_one_of(database, {"", "mysql", "sys", "information_schema", "performance_schema", "INFORMATION_SCHEMA"});
}

}  // namespace

std::optional<fs::path> installed_server() { return find_program("mariadbd", {"/usr/sbin", "/usr/libexec"}); }

Instance::Instance(ServerOptions options)
    : options_(std::move(options)),
      folder_({.name = "mysql", .programs = require_program(*find_server_kind("mysql")).parent_path()}) {}

std::shared_ptr<Connection> Instance::connect() const {
  return std::make_shared<Connection>(Settings{.socket = socket(), .user = "root", .database = "mysql"});
}

void Instance::create() {
  folder_.run(fmt::format(kInstall, kStorage));
  folder_.start(fmt::format(kServe, std::string(kStorage) + (::geteuid() == 0 ? " --user=root" : "")), "KILL",
                [this] { admin_ = connect(); });
  // Both log in now, since the pipeline may give root a password.
  reading_ = connect();
  admin_->run("delete from mysql.proc where db = 'sys'");
  dumper_.emplace(*admin_, folder_.path() / "server", folder_.path() / "data");
  open_account();
}

Connection& Instance::admin() {
  if (!dumper_) create();
  if (!std::exchange(has_content_, true) && !options_.copy.empty()) {
    admit(parse_dsn(options_.copy).database);
    copy_database(options_, folder_);
    note_change(false);
  }
  try {
    if (!admin_->is_alive()) admin_ = connect();
  } catch (const SqlError& error) {
    throw Doubt(fmt::format("mysql: the throwaway server has stopped, or the pipeline has locked the harness out: {}",
                            error.what()));
  }
  return *admin_;
}

TextRows Instance::ask(const std::string& sql) {
  const std::lock_guard lock(mutex_);
  return admin().run(sql);
}

void Instance::open_account() {
  const std::lock_guard lock(mutex_);
  Connection& connection = account_.empty() && admin_ ? *admin_ : admin();
  if (connection.run(kAccountRow) == TextRows{{account_}}) return;
  connection.run(fmt::format("create or replace user {}@localhost", kClientAccount));
  connection.run(fmt::format("grant all on *.* to {}@localhost with grant option", kClientAccount));
  account_ = connection.run(kAccountRow).at(0).at(0);
  note_change(false);
}

void Instance::admit(const std::string& database) {
  const std::lock_guard lock(mutex_);
  if (database.empty() || (database != "sys" && is_the_servers_own(database))) return;
  if (ask("select 1 from information_schema.schemata where binary schema_name = " + literal(database)).empty()) {
    try {
      ask("create database if not exists " + backquoted(database));
    } catch (const SqlError&) {
      return;  // The server tells the client what is wrong with the name.
    }
    note_change(false);
  }
  // It is chosen once, and only while it is empty, so that no table is ever known by two names.
  std::string& main = content_.naming.main_database;
  if (!main.empty() || is_the_servers_own(database)) return;
  const auto is_in_it = [&](const auto& entry) { return entry.first.first == database; };
  main = std::ranges::any_of(catalog(), is_in_it) ? "information_schema" : database;
}

void Instance::note_insertions(const std::vector<Insertion>& insertions) {
  const std::lock_guard lock(mutex_);
  std::set<Insertion>& known = content_.naming.insertions;
  if (known.size() < kMostInsertionsKept) known.insert(insertions.begin(), insertions.end());
}

void Instance::note_change(bool is_of_rows_alone) {
  const std::lock_guard lock(mutex_);
  has_new_rows_ = true;
  if (is_of_rows_alone) return;
  has_new_objects_ = true;
  catalog_.reset();
}

const Catalog& Instance::catalog() {
  if (catalog_) return *catalog_;
  Connection& connection = admin();
  Catalog found = read_catalog(connection, dumper_->scope());
  traits_ = {.has_writing_reads = !connection.run("select 1 from mysql.proc where type = 'FUNCTION' limit 1").empty()};
  for (const auto& [name, table] : found) {
    const bool is_a_sequence = table.type == "SEQUENCE";
    if (is_a_sequence) traits_.has_writing_reads = true;
    if (is_a_sequence || (table.type != "VIEW" && table.engine != "InnoDB")) traits_.has_tables_without_rollback = true;
  }
  return catalog_.emplace(std::move(found));
}

Traits Instance::traits() {
  const std::lock_guard lock(mutex_);
  catalog();
  return traits_;
}

std::unique_ptr<Reader> Instance::read() {
  const std::lock_guard lock(mutex_);
  update_dump();
  if (!reading_->is_alive()) reading_ = connect();
  DigestBuilder settings;
  for (const auto& [name, value] : content_.dump.settings) settings.add(name).add(value);
  return read_throwaway(reading_, dumper_->scope(), catalog(), content_.naming, settings.finish());
}

std::vector<SqlTable> Instance::tables_to_edit() {
  const std::lock_guard lock(mutex_);
  const Catalog found = catalog();
  note_change(false);
  return mysql::tables_to_edit(connect(), found, content_.naming);
}

// Between runs.
void Instance::update_dump() {
  Connection& connection = admin();
  if (!has_new_rows_) return;
  try {
    // A sequence keeps its next values in memory. This puts the next one in its row.
    for (const auto& [name, table] : catalog()) {
      if (table.type != "SEQUENCE") continue;
      const std::string next = connection.run(fmt::format("select nextval({})", table.sql_name())).at(0).at(0);
      connection.run(fmt::format("alter sequence {} restart with {}", table.sql_name(), next));
    }
    if (has_new_objects_) dumper_->read_objects(connection, content_.dump);
    dumper_->read_tables(connection, catalog(), content_.dump);
  } catch (const SqlError& error) {
    throw Doubt(fmt::format("mysql: cannot save the throwaway server: {}", error.what()));
  }
  has_new_rows_ = has_new_objects_ = false;
}

std::string Instance::keep() {
  if (!saved_.empty() && content_ == saved_content_) return saved_;
  const fs::path data = folder_.path() / "data";
  std::set<std::string> needed;
  for (const auto& [name, table] : content_.dump.tables) needed.insert(table.parts.begin(), table.parts.end());
  for (const fs::directory_entry& entry : fs::directory_iterator(data)) {
    if (!needed.contains(entry.path().filename())) fs::remove(entry);
  }
  std::string index;
  nlohmann::json::to_cbor({{"dump", content_.dump}, {"naming", content_.naming}}, index);
  write_file(data / kIndexFile, index);
  saved_content_ = content_;
  return saved_ = folder_.save();
}

std::string Instance::save() {
  const std::lock_guard lock(mutex_);
  update_dump();
  return keep();
}

// A statement that is under way may commit after its client has gone. A file that has not ended is rolled back, if its
// table allows that.
bool Instance::is_at_rest() {
  const bool may_load = !traits().has_tables_without_rollback;
  for (int tries = 0; tries < kTriesAtRest; ++tries, std::this_thread::sleep_for(2ms)) {
    const TextRows busy = ask(kBusyClients);
    if (std::ranges::all_of(busy, [&](const TextRow& row) { return may_load && row[0] == "1"; })) return true;
  }
  return false;
}

std::optional<std::string> Instance::save_running() {
  const std::lock_guard lock(mutex_);
  Connection& connection = admin();
  if (!has_new_rows_) return keep();
  connection.run("set lock_wait_timeout = 0, tx_isolation = 'REPEATABLE-READ'");
  bool is_known = false;
  try {
    const auto is_a_sequence = [](const auto& entry) { return entry.second.type == "SEQUENCE"; };
    const bool is_still = is_at_rest();
    if (has_new_objects_) catalog_.reset();  // It may have been read while a table was being made.
    if (is_still && std::ranges::none_of(catalog(), is_a_sequence)) {
      if (has_new_objects_) dumper_->read_objects(connection, content_.dump);
      connection.run("start transaction with consistent snapshot");
      dumper_->read_tables(connection, catalog(), content_.dump);
      is_known = true;
    }
  } catch (const SqlError&) {
    // The pipeline has locked a table.
  }
  connection.run("rollback");
  connection.run("set lock_wait_timeout = 30");
  if (!is_known) return std::nullopt;
  has_new_rows_ = has_new_objects_ = false;
  return keep();
}

void Instance::load(const std::string& name) {
  const std::lock_guard lock(mutex_);
  has_content_ = true;
  update_dump();
  folder_.load(name);
  const nlohmann::json index = nlohmann::json::from_cbor(read_file(folder_.path() / "data" / kIndexFile));
  Content wanted{index.at("dump"), index.at("naming")};
  const bool has_news = wanted.dump != content_.dump;
  if (has_news) note_change(false);
  try {
    dumper_->restore(admin(), content_.dump, wanted.dump);
  } catch (const Doubt& error) {
    throw Doubt(fmt::format("mysql: cannot reset the throwaway server: {}", error.what()));
  }
  has_new_rows_ = has_new_objects_ = false;
  content_ = saved_content_ = std::move(wanted);
  saved_ = name;
}

}  // namespace rerunproof::mysql
