#include "servers/kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "model/text.h"
#include "model/urls.h"
#include "servers/redis/content.h"
#include "servers/redis/conversation.h"
#include "servers/redis/reader.h"
#include "servers/relay/sockets.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof {
namespace redis {
namespace {

constexpr const char* kSavedFile = "data/content";
constexpr std::chrono::seconds kPatienceWithAScript(2);

// The pipeline is the user `default`. It may not stop the server, change its settings or users, make it connect out, or
// silence its replies. No client is told BUSY, since that would depend on the machine's load. The program acts
// by the name that it is called by, and Debian's is a link to redis-check-rdb.
constexpr const char* kServe = R"sh(
"$1/redis-server" --port 0 --unixsocket "$2/socket" --unixsocketperm 700 --dir "$2" --save '' --appendonly no \
  --databases 1024 --loglevel warning --rdbcompression no --busy-reply-threshold 2000000000 \
  --user rerunproof on nopass '~*' '&*' +@all \
  --user default on nopass '~*' '&*' +@all -@admin -migrate '-client|reply' '-script|debug' \
    +save +bgsave +lastsave +role +slowlog '+config|get' '+client|list')sh";

// The whole reply is nested more deeply than the client library reads.
constexpr const char* kListCommands = R"lua(
local all = {}
local function add(commands)
  for _, command in ipairs(commands) do
    all[#all + 1] = {command[1], command[4], command[3], command[7]}
    add(command[10])
  end
end
add(redis.call('command'))
return all)lua";

std::optional<std::filesystem::path> installed_server() { return find_program("redis-server"); }

// Time stands still for its keys, except from a command's first connection to its end. For any thread.
class Redis : public Database {
 public:
  Redis(ServerSpec spec, const ServerContext& context)
      : spec_(std::move(spec)),
        moves_clock_(context.earliest_clock.has_value()),
        main_(spec_.options.copy.empty() ? 0 : parse_login(spec_.options.copy).database),
        folder_({.name = "redis", .programs = require_program(*find_server_kind("redis")).parent_path()}) {}

  std::string dsn() const override { return fmt::format("redis://{}/{}", spec_.address(), main_); }

  std::optional<wire::Session> log_in(Client& /*client*/) override {
    const std::lock_guard lock(mutex_);
    if (!lifetimes_) {
      Connection& server = filled();
      lifetimes_ = start_expiry(server, *content_);
      *activity_.scripts.lock() = content_->scripts;
      server.ask({"CONFIG", "RESETSTAT"});
    }
    wire::Session session{.socket = wire::connect_to(own_login().host),
                          .framer = std::make_unique<Conversation>(commands_, activity_)};
    if (!session.socket) throw Doubt("redis: the throwaway server does not answer");
    return session;
  }

  // It takes no lock, which a thread that waits for the server may hold.
  void interrupt() override {
    try {
      Connection(own_login(), kPatienceWithAScript).ask({"CLIENT", "KILL", "USER", "default"});
    } catch (const Doubt&) {
      // A script that has written cannot be ended in any other way.
      if (activity_.working == 0) return;
      const std::lock_guard lock(mutex_);
      folder_.stop();
      admin_.reset();
      lifetimes_.reset();
      is_filled_ = false;
      note("script", "A script did not end, so the harness undid all that the command had written to the server.");
    }
  }

  void settle() override {
    const std::lock_guard lock(mutex_);
    if (!lifetimes_) return;
    read_statistics();
    refresh();
    stop_expiry(admin(), *content_);
    lifetimes_.reset();
  }

  ServerWait wait() override {
    return activity_.working > 0 ? ServerWait::Work : activity_.blocked > 0 ? ServerWait::Lock : ServerWait::None;
  }
  bool may_use_own_clock() const override { return uses_clock_ || activity_.names_a_time; }
  std::set<BlindSpot> blind_spots() const override { return *spots_.lock(); }

  std::unique_ptr<Reader> read() override {
    const std::lock_guard lock(mutex_);
    Connection& server = filled();
    return read_keys(server, server.databases(), main_);
  }

  std::string save() override {
    const std::lock_guard lock(mutex_);
    if (!content_) filled();
    if (lifetimes_) refresh();
    if (!name_.empty()) return name_;
    write_file(folder_.path() / kSavedFile, text_of(*content_));
    return name_ = folder_.save();
  }

  // Redis keeps no uncommitted writes, so only a script that does not end is in the way.
  std::optional<std::string> save_committed(bool /*is_last*/) override {
    try {
      return save();
    } catch (const Doubt&) {
      return std::nullopt;
    }
  }

  void load(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    if (name == name_ && !lifetimes_) return;
    folder_.load(name);
    content_ = content_of(read_file(folder_.path() / kSavedFile));
    name_ = name;
    lifetimes_.reset();
    is_filled_ = false;
  }

 private:
  Login own_login() const { return {.host = folder_.path() / "socket", .user = "rerunproof"}; }

  Connection& admin() {
    if (!folder_.is_running()) folder_.start(kServe, "KILL", [this] { admin_.emplace(own_login()); });
    if (!admin_ || admin_->is_broken()) admin_.emplace(own_login());
    if (commands_.empty()) commands_ = list_commands(*admin_);
    return *admin_;
  }

  static CommandTable list_commands(Connection& server) {
    if (server.ask({"COMMAND", "INFO", "function"}).items.at(0).items.empty())
      throw Doubt("redis: the server must be version 7 or later");
    CommandTable table;
    for (const Reply& command : server.ask({"EVAL", kListCommands, "0"}).items) {
      Traits& traits = table[command.items.at(0).text];
      traits.first_key = command.items.at(1).number;
      for (const int list : {2, 3}) {
        for (const Reply& mark : command.items.at(list).items) traits.marks.insert(mark.text);
      }
    }
    return table;
  }

  Connection& filled() {
    if (is_filled_) return admin();
    const bool is_a_copy = !content_ && !spec_.options.copy.empty();
    Content content =
        is_a_copy ? copy_of(parse_login(spec_.options.copy), spec_.options.rows) : content_.value_or(Content());
    Connection& server = admin();
    try {
      restore(server, content);
    } catch (const Doubt& error) {
      throw is_a_copy ? Doubt(fmt::format("{}\nThis machine's Redis must be as new as the one it copies", error.what()))
                      : error;
    }
    if (content.functions.empty()) content.functions = server.ask({"FUNCTION", "DUMP"}).text;
    content_ = std::move(content);
    is_filled_ = true;
    return server;
  }

  void refresh() {
    Content found = capture(admin(), *lifetimes_);
    found.scripts = *activity_.scripts.lock();
    if (!lifetimes_->empty()) uses_clock_ = true;
    if (found != content_) name_.clear();
    content_ = std::move(found);
  }

  // The server's own records include what scripts have called.
  void read_statistics() {
    const std::vector<Reply> records =
        admin().ask_all({{"INFO", "commandstats"}, {"ACL", "LOG"}, {"ACL", "LOG", "RESET"}});
    const auto was_called = [&](const std::string& name) {
      return records[0].text.find("cmdstat_" + name + ":") != std::string::npos;
    };
    if (was_called("time") || was_called("xadd")) uses_clock_ = true;
    if (was_called("expireat") || was_called("pexpireat")) activity_.names_a_time = true;
    if (activity_.names_a_time && moves_clock_)
      note("EXPIREAT", "A key is to expire at a given time, but a batch's `at` does not move the server's clock.");
    if (was_called("publish") || was_called("spublish"))
      note("PUBLISH", "The pipeline publishes messages. Whether a rerun sends them again is not tested.");
    for (const Reply& refusal : records[1].items) {
      const auto object = std::ranges::find(refusal.items, "object", &Reply::text);
      note(replace_all(std::next(object)->text, "|", " "),
           "The throwaway server refused this command, whose effect the harness could not reset.");
    }
  }

  void note(const std::string& name, const std::string& reason) {
    spots_.lock()->insert({"redis " + name, BlindSpot::Kind::Server, reason});
  }

  const ServerSpec spec_;
  const bool moves_clock_;
  const int main_;  // The database whose relations go by their bare names.
  std::mutex mutex_;
  ServerFolder folder_;
  std::optional<Connection> admin_;
  CommandTable commands_;
  std::optional<Content> content_;      // As last loaded or captured.
  std::string name_;                    // Of that, if it has been saved.
  bool is_filled_ = false;              // The server has been given that.
  std::optional<Lifetimes> lifetimes_;  // Only while a command uses the server.
  Activity activity_;
  std::atomic<bool> uses_clock_ = false;
  Guarded<std::set<BlindSpot>> spots_;
};

// An array of strings.
bool is_command(std::string_view first_bytes) {
  const std::size_t end = first_bytes.find_first_not_of("0123456789", 1);
  return first_bytes.starts_with('*') && end != std::string_view::npos && first_bytes.substr(end).starts_with("\r\n$");
}

std::vector<std::string> addresses_in(const std::string& dsn) {
  const Login login = parse_login(dsn);
  return {host_and_port(login.host, std::to_string(login.port))};
}

std::unique_ptr<Reader> read_live(const std::string& dsn) {
  const Login login = parse_login(dsn);
  Connection server(login);
  return read_keys(server, {login.database}, login.database);
}

}  // namespace
}  // namespace redis

extern const ServerKind kRedis = {
    .name = "redis",
    .noun = "Redis",
    .ports = {6379},
    .sockets = {"*/redis*.sock"},
    .recognises = redis::is_command,
    .find = redis::installed_server,
    .remedy = "apt-get install redis-server",
    .is_mostly_a_source = true,
    .make_database = [](const ServerSpec& spec, const ServerContext& context) -> std::unique_ptr<Database> {
      return std::make_unique<redis::Redis>(spec, context);
    },
    .addresses_in = redis::addresses_in,
    .read_live = redis::read_live};

}  // namespace rerunproof
