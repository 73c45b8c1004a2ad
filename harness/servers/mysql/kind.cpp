#include "servers/kind.h"

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "model/urls.h"
#include "servers/mysql/instance.h"
#include "servers/relay/sockets.h"
#include "support/guarded.h"

namespace rerunproof {
namespace mysql {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kUsualPort = 3306;
constexpr int kTriesToEnd = 30'000;

// How many clients have a statement under way, and how many of them wait for a lock.
constexpr const char* kWaits = R"(
select count(*), count(case when state like 'Waiting for%lock' or state = 'User lock' then 1 end) +
       (select variable_value from information_schema.global_status where variable_name = 'Innodb_row_lock_current_waits')
from information_schema.processlist
where user = 'rerunproof' and info is not null and state not in ('Writing to net', 'Reading from net', 'Reading file'))";

class Mysql : public Database, private Host, private TableEditor {
 public:
  Mysql(ServerSpec spec, ServerContext context)
      : spec_(std::move(spec)), context_(std::move(context)), instance_(spec_.options) {}

  std::string dsn() const override {
    return fmt::format("mysql://{}@{}/{}", kClientAccount, spec_.address(), percent_encoded(default_database()));
  }

  void begin(Stage stage) override { stage_ = stage; }

  std::optional<wire::Session> log_in(Client& client) override {
    instance_.open_account();
    wire::Session session{.socket = wire::connect_to(instance_.socket())};
    if (!session.socket) throw Doubt("mysql: the throwaway server does not answer");
    wire::Channel server(session.socket.get());
    const Login login = mysql::log_in(client, server, std::bind_front(&Mysql::admit, this));
    session.confinement = {nullptr, [this, thread = login.thread](void*) { await_end_of(thread); }};
    session.database = login.database.empty() ? default_database() : login.database;
    session.framer = std::make_unique<Conversation>(static_cast<Host&>(*this), login, !spec_.source.empty());
    return session;
  }

  void interrupt() override { instance_.ask(fmt::format("kill user {}", kClientAccount)); }

  void settle() override {
    // A statement may have ended after its client, and so unseen.
    instance_.note_change(false);
    for (const TextRow& prepared : instance_.ask("xa recover format = 'SQL'")) {
      note("prepared transaction",
           "A run left a prepared XA transaction, which the harness rolled back. A real retry would meet its name and "
           "its locks, and that was not tested.");
      try {
        instance_.ask("xa rollback " + prepared.back());
      } catch (const SqlError&) {
        // One that wrote nothing is rolled back with an error.
      }
    }
    if (!instance_.ask("select 1 from mysql.event limit 1").empty())
      note("events", "The server has scheduled events, and what they do between runs was not tested.");
  }

  ServerWait wait() override {
    const TextRow counts = instance_.ask(kWaits).at(0);
    if (counts[0] == "0") return ServerWait::None;
    return std::stod(counts[1]) >= std::stod(counts[0]) ? ServerWait::Lock : ServerWait::Work;
  }

  // A copy may have any default or trigger.
  bool may_use_own_clock() const override { return clock_mentioned_ || !spec_.options.copy.empty(); }
  std::set<BlindSpot> blind_spots() const override { return *spots_.lock(); }

  std::unique_ptr<Reader> read() override { return instance_.read(); }
  TableEditor* editor() override { return this; }
  std::string save() override { return instance_.save(); }
  std::optional<std::string> save_committed(bool /*is_last*/) override { return instance_.save_running(); }
  void load(const std::string& name) override { instance_.load(name); }

 private:
  std::vector<SqlTable> tables_to_edit(const std::filesystem::path& /*root*/) override {
    return instance_.tables_to_edit();
  }

  std::string default_database() const {
    return spec_.options.copy.empty() ? kClientAccount : parse_dsn(spec_.options.copy).database;
  }

  void admit(const std::string& database) override { instance_.admit(database); }
  Traits traits() override { return instance_.traits(); }
  void note_change(bool is_of_rows_alone) override { instance_.note_change(is_of_rows_alone); }

  void inspect(const Statement& statement) override {
    if (statement.mentions_clock) clock_mentioned_ = true;
    if (!statement.insertions.empty()) instance_.note_insertions(statement.insertions);
    if (!statement.refusal.empty()) context_.remark("A statement was refused, since " + statement.refusal + ".");
    if (!statement.uses_server_files) return;
    const std::string reason =
        "The pipeline asks MySQL to read or write a file on the server's machine, which the throwaway server refuses. "
        "LOAD DATA LOCAL INFILE works.";
    context_.remark(reason);
    note("server files", reason);
  }

  void note_refused_syntax(const std::string& what) override {
    context_.remark(fmt::format(
        "MariaDB, which stands in for MySQL, refused a statement with {}. That may be right on MySQL itself.", what));
  }

  void note_long_call() override {
    if (stage_ == Stage::Setup) return;
    note("long call",
         "A procedure, or a text that defines one, sends several results as it goes. A kill could stop it between "
         "them, and that was not tested.");
  }

  void note(const std::string& name, const std::string& reason) {
    spots_.lock()->insert({"mysql " + name, BlindSpot::Kind::Server, reason});
  }

  // The server closes a connection before it rolls back its transaction and frees its locks.
  void await_end_of(std::uint64_t thread) noexcept {
    try {
      const std::string sql = fmt::format("select 1 from information_schema.processlist where id = {}", thread);
      for (int tries = 0; tries < kTriesToEnd && !instance_.ask(sql).empty(); ++tries) std::this_thread::sleep_for(1ms);
    } catch (...) {
      // Whoever needs the server next is told what is wrong with it.
    }
  }

  const ServerSpec spec_;
  const ServerContext context_;
  Instance instance_;
  std::atomic<Stage> stage_ = Stage::Run;
  std::atomic<bool> clock_mentioned_ = false;
  Guarded<std::set<BlindSpot>> spots_;
};

std::vector<std::string> addresses_in(const std::string& dsn) {
  const Settings settings = parse_dsn(dsn);
  if (!settings.socket.empty()) return {settings.socket};
  return {host_and_port(settings.host, std::to_string(settings.port == 0 ? kUsualPort : settings.port))};
}

}  // namespace
}  // namespace mysql

extern const ServerKind kMysql = {
    .name = "mysql",
    .noun = "MySQL",
    .ports = {mysql::kUsualPort},
    .sockets = {"*/mysql*.sock", "*/mariadb*.sock"},
    .recognises = mysql::is_handshake_response,
    .greeting = mysql::greeting("8.0.0", 1),
    .find = mysql::installed_server,
    .remedy = "apt-get install mariadb-server",
    .schema_command = "mariadb --no-defaults -h 127.0.0.1 {database} < {file}",
    .make_database = [](const ServerSpec& spec, const ServerContext& context) -> std::unique_ptr<Database> {
      return std::make_unique<mysql::Mysql>(spec, context);
    },
    .addresses_in = mysql::addresses_in,
    .read_live = mysql::read_live};

}  // namespace rerunproof
