#include "servers/mongodb/replica_set.h"

#include <fmt/core.h>

#include <chrono>
#include <set>
#include <thread>

#include "model/urls.h"
#include "servers/kind.h"
#include "servers/relay/sockets.h"
#include "support/guarded.h"

namespace rerunproof::mongodb {
namespace {

using namespace std::chrono_literals;

constexpr int kTriesAtRest = 100;
constexpr const char* kSocketName = "server.sock";

// It listens on no port. The member's name is relative because the server puts it in lower case.
constexpr const char* kServe = R"sh(
"$1/mongod" --dbpath data --logpath log --quiet --bind_ip ./server.sock --unixSocketPrefix . --filePermissions 0777 \
  --replSet rerunproof --oplogSize 64 --networkMessageCompressors disabled --wiredTigerCacheSizeGB 0.25 --slowms 1000000 \
  --wiredTigerEngineConfigString 'checkpoint_sync=false,log=(file_max=4MB,prealloc=false),transaction_sync=(method=none)' \
  --setParameter diagnosticDataCollectionEnabled=false --setParameter ttlMonitorEnabled=false \
  --setParameter writePeriodicNoops=false --setParameter disableLogicalSessionCacheRefresh=true \
  --setParameter enableFlowControl=false --setParameter minSnapshotHistoryWindowInSeconds=60)sh";

constexpr const char* kInitiate = R"(
"replSetInitiate": {"_id": "rerunproof", "writeConcernMajorityJournalDefault": false,
                    "members": [{"_id": 0, "host": "./server.sock"}]})";

// An insert of many documents and a transaction are each one entry, which lists its writes.
constexpr const char* kOplog = R"(
"find": "oplog.rs", "sort": {"$natural": -1},
"projection": {"ts": 1, "op": 1, "ns": 1, "o.applyOps.op": 1, "o.applyOps.ns": 1, "o.partialTxn": 1})";

Guarded<std::map<std::string, Content>>& saved_contents() {
  static Guarded<std::map<std::string, Content>> saved;
  return saved;
}

// Adds the collections whose documents an entry of the oplog changes. False if it may change anything else.
bool add_changed(std::string_view entry, std::set<std::string>& changed) {
  const std::string_view operation = field_of(entry, "op").text();
  const std::string_view name = field_of(entry, "ns").text();
  if (operation == "n") return true;
  if (operation != "c") {
    changed.emplace(name);
    return name.find(".system.") == std::string_view::npos;
  }
  const Field writes = field_of(entry, "o")["applyOps"];
  return writes && !field_of(entry, "o")["partialTxn"] &&
         std::ranges::all_of(fields_of(writes.document()),
                             [&](const Field& write) { return add_changed(write.document(), changed); });
}

Content copy_of(const ServerOptions& options) {
  Connection source(options.copy);
  Content content = read_definitions(source, database_in(options.copy));
  std::erase_if(content, [](const auto& each) { return each.first.holds_accounts(); });
  for (auto& [name, collection] : content) {
    if (options.rows) read_documents(source, name, collection);
  }
  return content;
}

}  // namespace

std::optional<std::filesystem::path> installed_server() { return find_program("mongod"); }

// The server knows itself for the member only by connecting to its own socket. It gets no command that connects out.
ReplicaSet::ReplicaSet(ServerOptions options)
    : options_(std::move(options)),
      folder_({.name = "mongodb",
               .programs = require_program(*find_server_kind("mongodb")).parent_path(),
               .may_connect = true}) {}

void ReplicaSet::start() {
  if (admin_) return;
  const std::string path = folder_.path() / kSocketName;
  const std::string dsn = fmt::format("mongodb://{}/?directConnection=true", percent_encoded(path));
  std::optional<Connection> connection;
  folder_.start(kServe, "KILL", [&] {
    if (!connection) {
      // After a failure, the library would wait five seconds.
      if (!wire::connect_to(path)) throw Doubt("it does not listen");
      connection.emplace(dsn);
    }
    const std::string hello = connection->run("admin", Builder().number("isMaster", 1));
    if (!field_of(hello, "setName")) connection->run("admin", Builder().json(kInitiate));
    if (!field_of(hello, "ismaster").is_true()) throw Doubt("it has not become the primary");
  });
  // The first one would go on taking it for a server without sessions.
  admin_.emplace(dsn);
}

void ReplicaSet::fill() {
  start();
  if (is_filled_ || options_.copy.empty()) return;
  try {
    catch_up(newest_change());
    change_content(*admin_, content_, copy_of(options_));
  } catch (const Doubt& error) {
    throw Doubt(fmt::format("cannot copy the database: {}", error.what()));
  }
  is_filled_ = true;
}

std::string ReplicaSet::socket() {
  const std::lock_guard lock(mutex_);
  fill();
  return folder_.path() / kSocketName;
}

std::string ReplicaSet::newest_change() {
  const std::string reply = admin_->run("local", Builder().json(kOplog).json(R"("limit": 1, "singleBatch": true)"));
  return std::string(field_of(reply, "cursor")["firstBatch"]["0"].document());
}

// Reads again only the collections that the oplog names.
void ReplicaSet::catch_up(const std::string& newest) {
  if (newest == seen_) return;
  const std::string last = std::exchange(seen_, {});
  std::set<std::string> changed;
  bool has_only_writes = true;
  bool reaches_back = false;
  if (!last.empty()) {
    const std::string since = Builder().document("ts", Builder().field("$gte", field_of(last, "ts")).finish()).finish();
    admin_->each("local", Builder().json(kOplog).document("filter", since), [&](std::string_view entry) {
      reaches_back = entry == last;
      has_only_writes = has_only_writes && (reaches_back || add_changed(entry, changed));
    });
  }
  const bool reads_all = !has_only_writes || !reaches_back;
  if (reads_all) content_ = read_definitions(*admin_, "");
  for (auto& [name, collection] : content_) {
    if (reads_all || changed.contains(name.text())) read_documents(*admin_, name, collection);
  }
  seen_ = newest;
}

Content ReplicaSet::content() {
  const std::lock_guard lock(mutex_);
  fill();
  catch_up(newest_change());
  return content_;
}

std::string ReplicaSet::keep_content() const {
  std::string name = digest_of_content(content_).hex();
  saved_contents().lock()->try_emplace(name, content_);
  return name;
}

std::string ReplicaSet::save() {
  const std::lock_guard lock(mutex_);
  content();
  return keep_content();
}

// A write that is under way may get an earlier place in the oplog than one that has ended, and may be half done.
std::optional<std::string> ReplicaSet::save_running() {
  const std::lock_guard lock(mutex_);
  fill();
  for (int tries = 0; tries < kTriesAtRest; ++tries, std::this_thread::sleep_for(10ms)) {
    const std::string newest = newest_change();
    const ServerWait activity = wait();
    if (activity == ServerWait::Lock) break;
    if (activity == ServerWait::Work) continue;
    if (newest == seen_) return keep_content();
    try {
      catch_up(newest);
    } catch (const Doubt&) {
      continue;  // A collection went while it was being read.
    }
    if (newest_change() == newest) return keep_content();
  }
  seen_.clear();
  return std::nullopt;
}

void ReplicaSet::load(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const Content wanted = saved_contents().lock()->at(name);
  is_filled_ = true;
  if (save() == name) return;
  change_content(*admin_, content_, wanted);
  if (save() != name) throw Doubt("mongodb: the throwaway server cannot be put back exactly as it was");
}

ServerWait ReplicaSet::wait() {
  const std::lock_guard lock(mutex_);
  if (!admin_) return ServerWait::None;
  Builder question;
  question.json(R"("currentOp": 1, "active": true, "connectionId": {"$exists": true}, "op": {"$ne": "none"})");
  const std::string reply =
      admin_->run("admin", question.document("appName", Builder().text("$ne", kApplication).finish()));
  ServerWait wait = ServerWait::None;
  for (const Field& operation : fields_of(field_of(reply, "inprog").document())) {
    // A write to a document that an open transaction has changed tries again and again.
    if (!operation["waitingForLock"].is_true() && operation["writeConflicts"].number() == 0) return ServerWait::Work;
    wait = ServerWait::Lock;
  }
  return wait;
}

void ReplicaSet::end_sessions() {
  const std::lock_guard lock(mutex_);
  if (admin_) admin_->run("admin", Builder().documents("killAllSessions", {}));
}

}  // namespace rerunproof::mongodb
