#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <iterator>

#include "model/text.h"
#include "model/urls.h"
#include "servers/kind.h"
#include "servers/postgres/backend_stop.h"
#include "servers/postgres/cluster.h"
#include "servers/postgres/copy.h"
#include "servers/postgres/editing.h"
#include "servers/postgres/login.h"
#include "servers/postgres/reader.h"
#include "stores/joint_reader.h"
#include "support/guarded.h"
#include "support/secrets.h"

namespace rerunproof {
namespace postgres {
namespace {

// What belongs to no one database, as a pipeline could find it.
constexpr const char* kSharedObjects = R"(
select concat(to_jsonb(r) - 'oid' - 'rolpassword') from pg_authid r where oid >= 16384
union all select concat_ws(' ', member::regrole, roleid::regrole, admin_option) from pg_auth_members
union all select concat_ws(' ', datname, datallowconn, datistemplate) from pg_database
union all select concat_ws(' ', setrole::regrole, setconfig) from pg_db_role_setting where setdatabase = 0
union all select concat_ws(' ', slot_name, plugin, database, confirmed_flush_lsn,
                           case when database is not null then pg_current_wal_insert_lsn() end) from pg_replication_slots
union all select concat_ws(' ', name, setting) from pg_file_settings where sourcefile ~ 'auto.conf$')";

// Any password is taken, but a pipeline may insist on having one.
const std::string& any_password() {
  static const std::string password = random_hex(16);
  return password;
}

class Postgres : public Database, private TableEditor {
 public:
  Postgres(ServerSpec spec, ServerContext context)
      : spec_(std::move(spec)), context_(std::move(context)), cluster_(spec_.options, context_) {
    if (!spec_.options.copy.empty()) login_ = resolved_login(spec_.options.copy);
  }

  std::string dsn() const override {
    return fmt::format("postgresql://{}@{}/{}", percent_encoded(login_.at("user")), spec_.address(),
                       percent_encoded(login_.at("dbname")));
  }

  Variables environment() const override {
    // The empty ones would make the pipeline refuse a server that asks for no password.
    Variables variables = {{"PGPASSWORD", any_password()},
                           {"PGSSLMODE", "disable"},
                           {"PGGSSENCMODE", "disable"},
                           {"PGSERVICE", ""},
                           {"PGHOSTADDR", ""},
                           {"PGCHANNELBINDING", ""},
                           {"PGREQUIREAUTH", ""},
                           {"PGSSLNEGOTIATION", ""}};
    if (!spec_.source.empty()) return variables;
    variables.insert({{"PGHOST", "127.0.0.1"},
                      {"PGPORT", std::to_string(spec_.port)},
                      {"PGUSER", login_.at("user")},
                      {"PGDATABASE", login_.at("dbname")}});
    return variables;
  }

  void begin(Stage /*stage*/) override { roll_back_prepared(); }

  std::optional<wire::Session> log_in(Client& client) override {
    wire::Session session;
    const auto admit = [&](const std::string& user, const std::string& database) {
      return cluster_.admit(user, session.database = database);
    };
    const std::optional<int> backend = start_session(client, cluster_.socket(), admit, session);
    if (!backend) return std::nullopt;
    session.confinement = context_.confine(*backend, cluster_.folder());
    auto conversation = std::make_unique<Conversation>(
        std::bind_front(&Postgres::inspect, this, session.confinement != nullptr), !spec_.source.empty());
    session.calls = std::make_unique<BackendStop>(session.socket.get(), *backend, *conversation, cluster_);
    session.framer = std::move(conversation);
    return session;
  }

  void interrupt() override {
    cluster_.ask(
        "select pg_terminate_backend(pid) from pg_stat_activity where datname is not null and pid <> pg_backend_pid()");
  }
  void settle() override { roll_back_prepared(); }

  ServerWait wait() override {
    const std::string all_blocked = cluster_.ask(
        "select bool_and(wait_event_type is not distinct from 'Lock') from pg_stat_activity where state = 'active' and "
        "wait_event_type is distinct from 'Client' and backend_type = 'client backend' and pid <> pg_backend_pid()")[0]
                                                                                                                    [0];
    return all_blocked.empty() ? ServerWait::None : all_blocked == "t" ? ServerWait::Lock : ServerWait::Work;
  }

  // A copy may have any default or trigger.
  bool may_use_own_clock() const override { return clock_mentioned_ || !spec_.options.copy.empty(); }
  std::set<BlindSpot> blind_spots() const override { return *spots_.lock(); }

  std::unique_ptr<Reader> read() override {
    roll_back_prepared();
    std::vector<JointReader::Part> parts;
    for (const std::string& name : cluster_.databases()) {
      auto reader = name.empty() ? nullptr : read_database(cluster_.settings_for(name), Access::Throwaway);
      parts.push_back({parts.empty() ? "" : name + ".", std::move(reader)});
    }
    Digest shared;
    for (const auto& row : cluster_.ask(kSharedObjects)) shared += digest_of(row.front());
    return std::make_unique<JointReader>(std::move(parts), shared);
  }

  TableEditor* editor() override { return this; }

  std::string save() override { return cluster_.save(); }
  std::optional<std::string> save_committed(bool /*is_last*/) override { return cluster_.save_running(); }
  void load(const std::string& name) override { cluster_.load(name); }

 private:
  std::vector<SqlTable> tables_to_edit(const std::filesystem::path& /*root*/) override {
    cluster_.roll_back_prepared();
    std::vector<SqlTable> tables;
    const std::vector<std::string> names = cluster_.databases();
    for (const std::string& name : names) {
      if (name.empty()) continue;
      std::ranges::move(postgres::tables_to_edit(cluster_.settings_for(name), name == names.front() ? "" : name + "."),
                        std::back_inserter(tables));
    }
    return tables;
  }

  void note(const std::string& name, const std::string& reason) {
    spots_.lock()->insert({"postgres " + name, BlindSpot::Kind::Server, reason});
  }

  void inspect(bool is_confined, const Statement& statement) {
    if (statement.mentions_clock) clock_mentioned_ = true;
    if (!statement.mentions_files || is_confined) return;
    note("server files",
         "The server uses files for the pipeline, and the harness may not trace it (CAP_SYS_PTRACE), so they are the "
         "real "
         "ones.");
  }

  void roll_back_prepared() {
    if (!cluster_.roll_back_prepared()) return;
    note("prepared transaction",
         "A run left a prepared transaction, which the harness rolled back. A real retry would meet its name and its "
         "locks, and that was not tested.");
  }

  const ServerSpec spec_;
  const ServerContext context_;
  Cluster cluster_;
  Settings login_ = {{"user", kOwnName}, {"dbname", kOwnName}};
  std::atomic<bool> clock_mentioned_ = false;
  Guarded<std::set<BlindSpot>> spots_;
};

std::vector<std::string> addresses_in(const std::string& dsn) {
  Settings settings = parse_dsn(dsn);
  const std::vector<std::string> ports = split(settings["port"], ',');
  std::vector<std::string> addresses;
  for (const std::string& host : split(settings["host"] + "," + settings["hostaddr"], ',')) {
    const std::string& given = ports.empty() ? "" : ports[std::min(addresses.size(), ports.size() - 1)];
    const std::string port = given.empty() ? "5432" : given;
    if (host.empty()) continue;
    addresses.push_back(host.starts_with('/') ? host + "/.s.PGSQL." + port : host_and_port(host, port));
  }
  return addresses;
}

}  // namespace
}  // namespace postgres

extern const ServerKind kPostgres = {
    .name = "postgres",
    .noun = "PostgreSQL",
    .ports = {5432},
    .sockets = {"*/.s.PGSQL.*"},
    .recognises = postgres::is_startup,
    .find = postgres::installed_server,
    .remedy = "apt-get install postgresql",
    .schema_command = "psql -X -v ON_ERROR_STOP=1 -d {database} -f {file}",
    .make_database = [](const ServerSpec& spec, const ServerContext& context) -> std::unique_ptr<Database> {
      return std::make_unique<postgres::Postgres>(spec, context);
    },
    .addresses_in = postgres::addresses_in,
    .read_live =
        [](const std::string& dsn) { return postgres::read_database(postgres::parse_dsn(dsn), Access::Untouched); }};

}  // namespace rerunproof
