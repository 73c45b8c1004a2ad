#include "stores/store.h"

#include <fmt/core.h>

#include "servers/postgres/cluster.h"
#include "servers/postgres/proxy.h"
#include "servers/postgres/reader.h"
#include "servers/postgres/source.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace postgres {
namespace {

using namespace std::chrono_literals;

constexpr auto kStoreTick = 100ms;
constexpr int kTicksToFinish = 300;  // Then a dead client's statement is ended, which undoes it.
constexpr int kTicksToGiveUp = 600;

// A user's database, as `checksum` and `diff` read it.
class LiveStore : public Store {
 public:
  explicit LiveStore(const std::string& dsn) : settings_(parse_dsn(dsn)) {}

  std::string label() const override {
    return settings_.contains("dbname") ? "postgres:" + settings_.at("dbname") : "postgres";
  }

  std::unique_ptr<Reader> open(const std::filesystem::path& /*root*/, Access /*access*/) override {
    return read_database(connect_for_reading(settings_), Access::Untouched);
  }

 private:
  Settings settings_;
};

// One worker's scratch database, and the proxy through which its pipeline reaches it.
class ScratchStore : public Store, public Server {
 public:
  ScratchStore(const std::string& location, const ServerContext& context, SourceSpec source = {})
      : source_(std::move(source)),
        cluster_(Cluster::at(location, source_.name)),
        database_(cluster_->databases().new_name()),
        proxy_(cluster_->settings_for(database_), proxy_rules(context)) {
    cluster_->databases().clone(cluster_->origin(), database_);
  }
  ScratchStore(const ScratchStore&) = delete;
  ScratchStore& operator=(const ScratchStore&) = delete;
  ~ScratchStore() override {
    run_is_over_ = true;
    cluster_->end_turn(database_);
  }

  std::string label() const override { return "postgres"; }
  Server* server() override { return this; }

  std::unique_ptr<Reader> open(const std::filesystem::path& /*root*/, Access /*access*/) override {
    return read_database(connect_for_reading(cluster_->settings_for(database_)), Access::Throwaway);
  }

  // The password stays out of the DSN, which is often an argument that any user can list.
  std::map<std::string, std::string> environment(Door door) const override {
    const std::string dsn = fmt::format("postgresql://rerunproof@{}/{}", address(door), database_);
    std::map<std::string, std::string> variables = {
        {"PGPASSWORD", Proxy::password()},
        {"PGSSLMODE", "disable"},
        {"PGGSSENCMODE", "disable"},
        // These would lead the pipeline past the proxy, or make it refuse the proxy.
        {"PGSERVICE", ""},
        {"PGHOSTADDR", ""},
        {"PGCHANNELBINDING", ""},
        {"PGREQUIREAUTH", ""},
        {"PGSSLROOTCERT", ""},
        {"PGSSLNEGOTIATION", ""}};
    if (!source_.name.empty()) {
      variables[source_.variable()] = dsn;
      return variables;
    }
    variables.insert({{"RERUNPROOF_DSN", dsn},
                      {"PGHOST", "127.0.0.1"},
                      {"PGPORT", std::to_string(proxy_.doors().port(door))},
                      {"PGUSER", "rerunproof"},
                      {"PGDATABASE", database_}});
    return variables;
  }

  bool is_shared() const override { return false; }
  std::string address(Door door) const override { return proxy_.doors().address(door); }
  bool may_use_own_clock() const override { return cluster_->may_use_own_clock(); }
  void listen(WireListener listener) override { proxy_.listen(std::move(listener)); }

  void settle() override {
    hang_up();
    cluster_->end_run(database_);
  }

  ServerWait wait() override { return cluster_->databases().wait_in(database_); }

  void accept_setup() override { cluster_->accept_setup(); }
  std::set<BlindSpot> blind_spots() const override { return cluster_->guard().blind_spots(); }

  std::string save() override { return cluster_->save(database_); }

  void load(const std::string& name) override {
    hang_up();  // In case an error cut the last run short.
    cluster_->databases().clone(name, database_);
    cluster_->end_turn(database_);
  }

  void discard_saved() override { cluster_->databases().drop_all(); }

 private:
  ProxyRules proxy_rules(const ServerContext& context) {
    return {.inspect =
                [this](const Statement& statement, std::string_view sql, bool is_confined) {
                  cluster_->inspect(statement, sql, {database_, is_confined}, run_is_over_);
                },
            .confine = [this, confine = context.confine](int process) -> std::shared_ptr<void> {
              try {
                return confine && cluster_->is_throwaway() ? confine(process, cluster_->folder()) : nullptr;
              } catch (const Doubt&) {
                return nullptr;  // As in a container, where root may not trace another user. The guard takes over.
              }
            },
            .owns_backends = cluster_->is_throwaway(),
            .missed = [this](const std::string& label) { cluster_->guard().note_missed_point(label); },
            .source = source_.name,
            .original = cluster_->original()};
  }

  void hang_up() {
    run_is_over_ = true;
    for (int tick = 0; !proxy_.hang_up(kStoreTick); ++tick) {
      if (tick == kTicksToFinish || cancelling_signal() != 0) cluster_->databases().evict(database_);
      throw_if_cancelled();
      if (tick == kTicksToGiveUp) throw Doubt("postgres: the server does not end a dead pipeline's sessions");
    }
    run_is_over_ = false;
  }

  SourceSpec source_;  // With no name for a target.
  std::shared_ptr<Cluster> cluster_;
  std::string database_;
  std::atomic<bool> run_is_over_ = false;
  Proxy proxy_;
};

}  // namespace

std::unique_ptr<Store> make_source(const SourceSpec& spec, const ServerContext& context) {
  return std::make_unique<ScratchStore>(spec.location, context, spec);
}

}  // namespace postgres

std::unique_ptr<Store> make_postgres_store(const TargetSpec& spec, const StoreContext& context) {
  if (context.server.run) return std::make_unique<postgres::ScratchStore>(spec.location, context.server);
  if (spec.location == "throwaway") throw UsageError("postgres:throwaway exists only during a run; give a DSN");
  return std::make_unique<postgres::LiveStore>(spec.location);
}

}  // namespace rerunproof
