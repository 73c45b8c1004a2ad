#include "servers/database_server.h"

#include <fmt/core.h>

#include <utility>

#include "servers/relay/relay.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

class LiveStore : public Store {
 public:
  LiveStore(const ServerKind& kind, std::string dsn) : kind_(kind), dsn_(std::move(dsn)) { kind.addresses_in(dsn_); }

  std::string label() const override { return kind_.name; }
  std::unique_ptr<Reader> open(const std::filesystem::path& /*root*/, Access /*access*/) override {
    return kind_.read_live(dsn_);
  }

 private:
  const ServerKind& kind_;
  std::string dsn_;
};

// Tells from a run's points when what a kill would leave may have changed.
class Commits {
 public:
  void see(const wire::WirePoint& point) {
    if (point.only_reads) return;
    // Even a transaction that is undone may have used up ids, so its last moment counts too.
    is_stale_ = is_stale_ || (point.commits && (point.moment != Moment::Before || has_written_));
    has_written_ = !point.commits;
  }
  void count_under_way(int change) {
    under_way_ += change;
    is_stale_ = is_stale_ || change < 0;
  }
  bool take_news(bool is_last) {
    return std::exchange(is_stale_, false) || under_way_ > 0 || (is_last && has_written_);
  }

 private:
  bool is_stale_ = false;
  bool has_written_ = false;
  int under_way_ = 0;
};

class DatabaseServer : public Store, public Server {
 public:
  DatabaseServer(const ServerKind& kind, ServerSpec spec, ServerContext context)
      : kind_(kind),
        spec_(std::move(spec)),
        context_(std::move(context)),
        database_(kind.make_database(spec_, context_)) {}

  std::string label() const override {
    return spec_.options.addresses.empty() ? kind_.name : kind_.name + "@" + spec_.options.addresses.front();
  }
  Server* server() override { return this; }
  TableEditor* editor() override { return database_->editor(); }
  std::unique_ptr<Reader> open(const std::filesystem::path& /*root*/, Access /*access*/) override {
    return database_->read();
  }

  Variables environment() const override {
    Variables variables = database_->environment();
    variables[spec_.source.empty() ? "RERUNPROOF_DSN" : SourceSpec{spec_.source}.variable()] = database_->dsn();
    return variables;
  }

  void begin(Stage stage) override {
    *commits_.lock() = {};
    committed_ = "";
    database_->begin(stage);
  }

  void serve(Client& client) override {
    bool is_committing = false;
    try {
      std::optional<wire::Session> session = database_->log_in(client);
      if (!session) return;
      wire::relay(client.channel, *session,
                  {.passage = [&](const auto& point) { return passage_at(point, client.gate, is_committing); },
                   .is_watched = [&] { return client.gate != nullptr && client.gate->has_listener(); },
                   .lacks_table = [&] { context_.lacks_table(kind_.name, session->database); }});
    } catch (const wire::BadMessage& error) {
      // A program that only asks whether the port is open says nothing at all.
      if (!client.channel.has_ended || !client.channel.received.empty()) {
        context_.remark(
            fmt::format("A connection to {} ({}) was closed: {}.", client.dialled.text(), kind_.noun, error.what()));
      }
    }
    if (is_committing) commits_.lock()->count_under_way(-1);
  }

  void interrupt() override { database_->interrupt(); }
  void settle() override { database_->settle(); }
  bool may_use_own_clock() const override { return database_->may_use_own_clock(); }
  ServerWait wait() override { return database_->wait(); }
  std::set<BlindSpot> blind_spots() const override { return database_->blind_spots(); }

  std::string save() override { return database_->save(); }
  void load(const std::string& name) override { database_->load(name); }

  std::optional<std::string> save_committed(bool is_last) override {
    if (commits_.lock()->take_news(is_last)) committed_ = database_->save_committed(is_last);
    return committed_;
  }

 private:
  Passage passage_at(const std::optional<wire::WirePoint>& point, wire::Gate* gate, bool& is_committing) {
    if (gate == nullptr) return Passage::Pass;
    if (!point) return gate->ask();
    const bool may_commit = point->commits && !point->only_reads;
    commits_.lock()->see(*point);
    if (may_commit && point->moment == Moment::After && std::exchange(is_committing, false))
      commits_.lock()->count_under_way(-1);
    const Passage passage =
        gate->ask(wire_operation(spec_.source.empty() ? kind_.name : "source " + spec_.source, point->label,
                                 {.moment = point->moment,
                                  .to_source = !spec_.source.empty(),
                                  .only_reads = point->only_reads,
                                  .removes = point->removes}));
    if (may_commit && point->moment == Moment::Before && !std::exchange(is_committing, true))
      commits_.lock()->count_under_way(1);
    return passage;
  }

  const ServerKind& kind_;
  const ServerSpec spec_;
  const ServerContext context_;
  const std::unique_ptr<Database> database_;
  Guarded<Commits> commits_;
  std::optional<std::string> committed_;
};

}  // namespace

std::unique_ptr<Store> make_throwaway_store(const ServerKind& kind, const ServerSpec& spec,
                                            const ServerContext& context) {
  return std::make_unique<DatabaseServer>(kind, spec, context);
}

std::unique_ptr<Store> make_live_store(const ServerKind& kind, const std::string& dsn) {
  return std::make_unique<LiveStore>(kind, dsn);
}

}  // namespace rerunproof
