#include "servers/postgres/guard.h"

#include <fmt/core.h>

#include <algorithm>

namespace rerunproof::postgres {
namespace {

constexpr const char* kSharedObjects = R"(
with other as (select * from pg_database where datname !~ '^rerunproof_[0-9a-f]+_[0-9]+$')
select 'role ' || rolname, concat(to_jsonb(r) - 'oid', shobj_description(oid, 'pg_authid')) from pg_roles r
union all select 'role ' || pg_get_userbyid(member), concat(pg_get_userbyid(roleid), admin_option) from pg_auth_members
union all select 'database ' || datname,
  concat(to_jsonb(other) - '{oid,datfrozenxid,datminmxid}'::text[], shobj_description(oid, 'pg_database')) from other
union all select 'database ' || datname, concat(pg_get_userbyid(setrole), setconfig)
  from pg_db_role_setting join other on oid = setdatabase
union all select 'settings', setconfig::text from pg_db_role_setting where setdatabase = 0 and setrole = 0
union all select 'tablespace ' || spcname, (to_jsonb(t) - 'oid')::text from pg_tablespace t
union all select 'replication slot ' || slot_name, slot_type from pg_replication_slots where not temporary
union all select 'replication origin ' || roname, '' from pg_replication_origin
union all select 'subscription ' || subname, subenabled::text from pg_subscription
order by 1, 2)";

constexpr const char* kSystemSettings =
    "select 'setting ' || name, setting from pg_file_settings where sourcefile ~ 'postgresql.auto.conf$' order by "
    "seqno";

BlindSpot spot(const std::string& name, const std::string& reason) {
  return {.name = "postgres " + name, .kind = BlindSpot::Kind::Server, .reason = reason};
}

}  // namespace

SharedObjects read_shared_objects(Connection& connection) {
  SharedObjects objects;
  for (const auto& row : connection.run(kSharedObjects)) objects[row[0]] += row[1] + "\n";
  if (connection.run("show is_superuser")[0][0] == "on") {
    for (const auto& row : connection.run(kSystemSettings)) objects[row[0]] += row[1] + "\n";
  }
  return objects;
}

Guard::Guard(bool is_throwaway, KnownObjects known, SharedObjects shared)
    : is_throwaway_(is_throwaway),
      known_(std::move(known)),
      shared_(std::move(shared)),
      procedures_commit_(std::ranges::any_of(
          known_.called, [](const auto& object) { return object.second.contains(Reach::CommitsInBody); })) {}

bool Guard::inspect(const Statement& statement, std::string_view sql, const Backend& backend) {
  const Reaches reaches = reach_of(sql, backend.database, known_);
  const std::lock_guard lock(mutex_);
  for (const Reach reach : reaches) {
    switch (reach) {
      case Reach::ChangesCluster:
        if (!is_throwaway_)
          refuse(statement, "would change the server outside its scratch database; use `postgres: throwaway`");
        break;
      case Reach::LeavesCluster:
        refuse(statement, "would make a tablespace or a subscription, which the harness cannot undo");
      case Reach::WritesFile:
        if (backend.is_confined) break;
        refuse(statement,
               fmt::format(
                   "would write a real file or run a program on the server's machine; use COPY ... TO STDOUT, or {}",
                   is_throwaway_ ? "let the harness trace the server (CAP_SYS_PTRACE)" : "`postgres: throwaway`"));
      case Reach::ReadsFile:
        if (backend.is_confined) break;
        note("server files",
             "The server reads files for the pipeline. They are the real ones, not those of a scenario.");
        break;
      case Reach::ChangesOtherServer:
        if (!is_throwaway_) refuse(statement, "would change another database, through dblink or a foreign table");
        [[fallthrough]];
      case Reach::UsesOtherServer:
        note("foreign servers",
             "The server reaches another database for the pipeline, through dblink or a foreign table. That one is "
             "neither reset nor compared.");
        break;
      case Reach::EndsSessions:
        if (!is_throwaway_)
          note("sessions", "The pipeline ends or cancels sessions, and on a given server they may be other people's.");
        break;
      case Reach::CommitsInBody:
        procedures_commit_ = true;
        break;
      case Reach::UsesPreparedTransactions:
        break;
    }
  }
  return reaches.contains(Reach::ChangesCluster) || reaches.contains(Reach::UsesPreparedTransactions);
}

void Guard::compare(const SharedObjects& shared) {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(shared, shared_, std::back_inserter(different));
  for (const auto& [name, text] : different) changed_.insert(name);
}

void Guard::accept(SharedObjects shared) {
  const std::lock_guard lock(mutex_);
  shared_ = std::move(shared);
  changed_.clear();
}

void Guard::note_prepared_transaction() {
  const std::lock_guard lock(mutex_);
  note("prepared transaction",
       "A run left a prepared transaction, which the harness rolled back. A real retry would meet its name and its "
       "locks, and that was not tested.");
}

void Guard::note_lost_setting(const std::string& name) {
  const std::lock_guard lock(mutex_);
  note("setting " + name, "The database has this setting, and the user may not give it to the scratch databases.");
}

void Guard::note_missed_point(const std::string& label) {
  const std::lock_guard lock(mutex_);
  if (label.starts_with("CALL") && !procedures_commit_) return;
  note(label,
       "The server abandons this call between two commits if the client dies, and only a throwaway server can be "
       "stopped there.");
}

std::set<BlindSpot> Guard::blind_spots() const {
  const std::lock_guard lock(mutex_);
  std::set<BlindSpot> spots = spots_;
  for (const std::string& name : changed_) {
    spots.insert(spot(name, is_throwaway_ ? "A run changed it. It belongs to the whole cluster, so it is not reset "
                                            "between scenarios; change it in `setup` instead."
                                          : "It changed on the server while the pipeline ran. The harness cannot tell "
                                            "who changed it, and did not put it back."));
  }
  return spots;
}

void Guard::note(const std::string& name, const std::string& reason) { spots_.insert(spot(name, reason)); }

// A pipeline may swallow the error, and then has not done what it does in real life.
void Guard::refuse(const Statement& statement, const std::string& why) {
  note(statement.label, fmt::format("The harness refused it, since it {}.", why.substr(0, why.find(';'))));
  throw Doubt(statement.label + " " + why);
}

}  // namespace rerunproof::postgres
