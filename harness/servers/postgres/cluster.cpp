#include "servers/postgres/cluster.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <chrono>

namespace rerunproof::postgres {
namespace {

using namespace std::chrono_literals;

constexpr int kOldestVersion = 130000;  // DROP DATABASE ... (FORCE)
constexpr const char* kObjectInUse = "55006";
constexpr auto kTick = 50ms;

void require_version(const Connection& connection) {
  if (PQserverVersion(connection.get()) < kOldestVersion) throw Doubt("the server must be version 13 or later");
}

bool only_reports(const std::string& setting) {
  return setting.starts_with("log_") || setting.starts_with("track_") || setting.starts_with("pgaudit.") ||
         setting.starts_with("auto_explain.") || setting.starts_with("pg_stat_statements.");
}

}  // namespace

std::shared_ptr<Cluster> Cluster::at(const std::string& location, const std::string& source) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::weak_ptr<Cluster>> open;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Cluster> cluster = open[{location, source}].lock();
  if (!cluster) open[{location, source}] = cluster = std::make_shared<Cluster>(location);
  return cluster;
}

Cluster::Cluster(const std::string& location) {
  if (location == "throwaway") throwaway_.emplace();
  try {
    throwaway_ ? start_throwaway() : adopt_given_server(location);
  } catch (const Doubt& error) {
    throw Doubt(fmt::format("postgres: {}", error.what()));
  }
}

void Cluster::start_throwaway() {
  settings_ = throwaway_->settings();
  databases_.emplace(settings_for("postgres"), true);
  databases_->ask(require_version);
  origin_ = "template0";
  guard_.emplace(true, KnownObjects{}, shared_objects());
}

void Cluster::adopt_given_server(const std::string& dsn) {
  settings_ = parse_dsn(dsn);
  std::string source;
  KnownObjects known;
  {
    // What the first connection found holds for the scratch databases too, which a password file does not list.
    Connection first(settings_);
    require_version(first);
    original_ = source = PQdb(first.get());
    settings_["password"] = PQpass(first.get());
    settings_["user"] = PQuser(first.get());
    settings_["options"] = PQoptions(first.get());
    settings_["gssencmode"] = "disable";
    known = read_known_objects(first);
  }
  databases_.emplace(settings_for(source == "postgres" ? "template1" : "postgres"), false);
  guard_.emplace(false, std::move(known), shared_objects());
  origin_ = databases_->new_name();
  try {
    make_up_for(databases_->clone(source, origin_));
  } catch (const SqlError& error) {
    throw Doubt(fmt::format("cannot clone the database {}: {}; {}", source, error.what(),
                            error.code == kObjectInUse
                                ? "name a database that nobody is connected to, and that has no prepared transaction"
                                : "the user needs CREATEDB, and must own that database"));
  }
}

// Only a superuser may store a setting such as app.tenant, but anybody may ask for it when connecting.
void Cluster::make_up_for(const std::map<std::string, std::string>& lost_settings) {
  for (const auto& [name, value] : lost_settings) {
    const Settings wanted = with_option(settings_, name, value);
    try {
      const Connection trial(with_database(wanted, origin_));
      settings_ = wanted;
    } catch (const Doubt&) {
      if (!only_reports(name)) guard_->note_lost_setting(name);
    }
  }
}

SharedObjects Cluster::shared_objects() {
  SharedObjects objects;
  databases_->ask([&](Connection& admin) { objects = read_shared_objects(admin); });
  return objects;
}

std::string Cluster::save(const std::string& database) {
  std::string name = databases_->new_name();
  databases_->clone(database, name);
  if (!throwaway_) return name;
  std::string oid;
  databases_->ask([&](Connection& admin) {
    oid = admin.run("select oid from pg_database where datname = " + admin.literal(name)).at(0).at(0);
  });
  saved_files_.add(throwaway_->folder() / "data" / "base" / oid);
  return name;
}

void Cluster::inspect(const Statement& statement, std::string_view sql, const Backend& backend,
                      const std::atomic<bool>& run_is_over) {
  if (statement.mentions_clock) clock_mentioned_ = true;
  if (!guard_->inspect(statement, sql, backend)) return;
  std::unique_lock lock(turn_mutex_);
  while (!turn_.empty() && turn_ != backend.database) {
    if (run_is_over) throw Doubt("the run is over");
    turn_ended_.wait_for(lock, kTick);
  }
  turn_ = backend.database;
}

void Cluster::end_run(const std::string& database) {
  if (databases_->roll_back_prepared_transactions(database)) guard_->note_prepared_transaction();
  {
    // Another worker's run may yet undo what it has changed.
    const std::lock_guard lock(turn_mutex_);
    if (turn_.empty() || turn_ == database) guard_->compare(shared_objects());
  }
  end_turn(database);
}

void Cluster::end_turn(const std::string& database) {
  const std::lock_guard lock(turn_mutex_);
  if (turn_ == database) turn_.clear();
  turn_ended_.notify_one();
}

void Cluster::accept_setup() {
  if (throwaway_) guard_->accept(shared_objects());
}

}  // namespace rerunproof::postgres
