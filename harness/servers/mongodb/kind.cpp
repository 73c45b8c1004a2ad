#include "servers/kind.h"

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "model/urls.h"
#include "servers/mongodb/client_settings.h"
#include "servers/mongodb/conversation.h"
#include "servers/mongodb/reader.h"
#include "servers/mongodb/replica_set.h"
#include "servers/relay/sockets.h"
#include "support/secrets.h"

namespace rerunproof {
namespace mongodb {
namespace {

const auto kHarnessStart = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());

// The times that a pipeline's clock may show. The `clock` check moves it by up to two years.
Period clock_period(const ServerContext& context) {
  constexpr std::chrono::years kAhead(3);
  if (!context.earliest_clock) return {kHarnessStart - std::chrono::seconds(1), kHarnessStart + kAhead};
  const auto earliest = std::chrono::floor<std::chrono::seconds>(*context.earliest_clock);
  return {std::min(earliest, kHarnessStart) - std::chrono::days(1), std::max(earliest, kHarnessStart) + kAhead};
}

class Mongodb : public Database {
 public:
  Mongodb(ServerSpec spec, ServerContext context)
      : spec_(std::move(spec)), context_(std::move(context)), server_(spec_.options) {}

  std::string dsn() const override {
    const std::string copied = spec_.options.copy.empty() ? "" : database_in(spec_.options.copy);
    return fmt::format("mongodb://{}/{}", spec_.address(), copied.empty() ? "rerunproof" : percent_encoded(copied));
  }

  // A driver gives up on a server that is slow to answer.
  void begin(Stage /*stage*/) override { server_.socket(); }

  std::optional<wire::Session> log_in(Client& client) override {
    std::call_once(set_is_named_, [this] { set_name_ = find_set_name(context_.files); });
    wire::Session session{.socket = wire::connect_to(server_.socket())};
    if (!session.socket) throw Doubt("mongodb: the throwaway server does not answer");
    session.framer = std::make_unique<Conversation>(
        Conversation::Setting{.address = client.dialled.text(),
                              .set_name = set_name_,
                              .scenario = *scenario_.lock(),
                              .search = std::bind_front(find_password, spec_.options.password, context_.files),
                              .inspect = std::bind_front(&Mongodb::inspect, this),
                              .remark = context_.remark},
        transactions_);
    return session;
  }

  void interrupt() override { server_.end_sessions(); }
  void settle() override { end_transactions(); }
  void abandon() override { end_transactions(); }

  ServerWait wait() override { return server_.wait(); }
  // A copy may have any view.
  bool may_use_own_clock() const override { return clock_mentioned_ || !spec_.options.copy.empty(); }
  std::set<BlindSpot> blind_spots() const override { return *spots_.lock(); }

  std::unique_ptr<Reader> read() override { return read_throwaway(server_.content(), clock_period(context_)); }
  std::string save() override { return server_.save(); }
  std::optional<std::string> save_committed(bool /*is_last*/) override { return server_.save_running(); }

  void load(const std::string& name) override {
    end_transactions();
    *scenario_.lock() = random_hex(kScenarioBytes);
    server_.load(name);
  }

 private:
  static constexpr std::size_t kScenarioBytes = 8;

  // A transaction outlives its client's connection, until the server gives up on it a minute later.
  void end_transactions() {
    if (!std::exchange(*transactions_.lock(), {}).empty()) server_.end_sessions();
  }

  void inspect(const Request& request) {
    if (request.mentions_clock) clock_mentioned_ = true;
    if (request.kind == Request::Kind::Refused) {
      spots_.lock()->insert({"mongodb " + request.name, BlindSpot::Kind::Server,
                             "The throwaway server refused this command, since what it changes could not be reset."});
    }
    if (request.reads_history) {
      spots_.lock()->insert({"mongodb oplog", BlindSpot::Kind::Server,
                             "The pipeline reads a change stream or the oplog, which is not reset between scenarios."});
    }
  }

  const ServerSpec spec_;
  const ServerContext context_;
  ReplicaSet server_;
  std::once_flag set_is_named_;
  std::string set_name_;
  Guarded<std::string> scenario_;
  Transactions transactions_;
  std::atomic<bool> clock_mentioned_ = false;
  Guarded<std::set<BlindSpot>> spots_;
};

}  // namespace
}  // namespace mongodb

extern const ServerKind kMongodb = {
    .name = "mongodb",
    .noun = "MongoDB",
    .ports = {27017},
    .sockets = {"*/mongodb-*.sock"},
    .recognises = mongodb::is_message,
    .find = mongodb::installed_server,
    .remedy = "conda install -c conda-forge mongodb",
    .make_database = [](const ServerSpec& spec, const ServerContext& context) -> std::unique_ptr<Database> {
      return std::make_unique<mongodb::Mongodb>(spec, context);
    },
    .addresses_in = mongodb::addresses_in,
    .read_live = mongodb::read_live};

}  // namespace rerunproof
