#include "servers/postgres/scratch_databases.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <future>
#include <vector>

#include "model/text.h"
#include "servers/postgres/properties.h"
#include "stores/store.h"
#include "support/secrets.h"

namespace rerunproof::postgres {
namespace {

constexpr int kVersionWithStrategy = 150000;
constexpr int kVersionWithIdleTimeout = 140000;
constexpr std::size_t kMostDroppers = 8;
constexpr std::size_t kDropsWorthAConnection = 4;

// The user's own defaults must not get in the way.
void lift_limits(Connection& admin) {
  admin.run("set statement_timeout = 0; set lock_timeout = 0; set default_transaction_read_only = off");
  if (PQserverVersion(admin.get()) >= kVersionWithIdleTimeout) admin.run("set idle_session_timeout = 0");
}

}  // namespace

ScratchDatabases::ScratchDatabases(Settings settings, bool is_throwaway)
    : settings_(std::move(settings)),
      is_throwaway_(is_throwaway),
      prefix_("rerunproof_" + random_hex(4)),
      admin_(settings_) {
  lift_limits(admin_);
}

ScratchDatabases::~ScratchDatabases() {
  if (!failure_.empty()) return;
  try {
    drop_all();
  } catch (const std::exception& error) {
    fmt::print(stderr, "rerunproof: {}\n", error.what());
  }
}

std::string ScratchDatabases::new_name() {
  const std::lock_guard lock(mutex_);
  return fmt::format("{}_{}", prefix_, ++names_given_);
}

std::map<std::string, std::string> ScratchDatabases::clone(const std::string& source, const std::string& name) {
  const std::lock_guard lock(mutex_);
  // It is listed first, since the server may make it although its reply is lost.
  if (!made_.insert(name).second) drop(admin_, name);
  // Copying files is five times faster, at the price of two checkpoints, which would burden a server in use.
  const bool copies_files = is_throwaway_ && PQserverVersion(admin_.get()) >= kVersionWithStrategy;
  admin_.run(fmt::format("create database {} template {}{}", name, quote_name(source),
                         copies_files ? " strategy file_copy" : ""));
  if (source == "template0") return {};
  return copy_properties(admin_, source, name);
}

void ScratchDatabases::evict(const std::string& name) {
  const std::lock_guard lock(mutex_);
  admin_.run("select pg_terminate_backend(pid) from pg_stat_activity where usename = session_user and datname = " +
             admin_.literal(name));
}

ServerWait ScratchDatabases::wait_in(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const TextRows all_blocked = admin_.run(
      "select bool_and(wait_event_type is not distinct from 'Lock') from pg_stat_activity where state = 'active' and "
      "wait_event_type is distinct from 'Client' and datname = " +
      admin_.literal(name));
  const std::string& answer = all_blocked.at(0).at(0);
  return answer.empty() ? ServerWait::None : answer == "t" ? ServerWait::Lock : ServerWait::Work;
}

bool ScratchDatabases::roll_back_prepared_transactions(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return roll_back_prepared(admin_, name);
}

void ScratchDatabases::ask(const std::function<void(Connection&)>& question) {
  const std::lock_guard lock(mutex_);
  question(admin_);
}

bool ScratchDatabases::roll_back_prepared(Connection& admin, const std::string& name) const {
  const TextRows prepared =
      admin.run("select gid, owner from pg_prepared_xacts where database = " + admin.literal(name));
  if (prepared.empty()) return false;
  Connection inside(with_database(settings_, name));
  for (const auto& transaction : prepared) {
    inside.run("set role " + quote_name(transaction[1]));
    inside.run("rollback prepared " + inside.literal(transaction[0]));
  }
  return true;
}

void ScratchDatabases::drop(Connection& admin, const std::string& name) const {
  roll_back_prepared(admin, name);
  admin.run("drop database if exists " + name + " (force)");
}

void ScratchDatabases::drop_all() {
  const std::lock_guard lock(mutex_);
  if (is_throwaway_) return;
  if (failure_.empty() && !made_.empty()) failure_ = try_to_drop_all();
  if (!failure_.empty()) throw Doubt(failure_);
}

std::string ScratchDatabases::try_to_drop_all() {
  // Each drop waits for a checkpoint, and those that wait at the same time share one.
  const std::vector<std::string> names(made_.begin(), made_.end());
  const std::size_t count = std::min(kMostDroppers, names.size() / kDropsWorthAConnection);
  std::vector<std::future<void>> droppers;
  for (std::size_t first = 0; first < count; ++first) {
    droppers.push_back(std::async(std::launch::async, [&, first] {
      Connection own(settings_);
      lift_limits(own);
      for (std::size_t i = first; i < names.size(); i += count) drop(own, names[i]);
    }));
  }
  droppers.clear();  // Whatever failed there is tried again.

  std::string cause;
  try {
    // The first connection may have been lost, and a second one may be more than the user is allowed.
    admin_.reconnect();
    lift_limits(admin_);
    std::erase_if(made_, [&](const std::string& name) {
      try {
        drop(admin_, name);
        return true;
      } catch (const Doubt& error) {
        cause = error.what();
        return false;
      }
    });
  } catch (const Doubt& error) {
    cause = error.what();
  }
  if (made_.empty()) return {};
  return fmt::format("postgres: cannot drop {} ({}); drop what is left, after any prepared transaction in it: {}",
                     count_of(made_.size(), "scratch database"), cause, join({made_.begin(), made_.end()}, ", "));
}

}  // namespace rerunproof::postgres
