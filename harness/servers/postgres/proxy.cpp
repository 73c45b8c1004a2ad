#include "servers/postgres/proxy.h"

#include <libpq-fe.h>
#include <sys/socket.h>

#include <csignal>
#include <utility>

#include "servers/postgres/login.h"
#include "servers/postgres/messages.h"
#include "support/secrets.h"

namespace rerunproof::postgres {

Proxy::Proxy(Settings upstream, ProxyRules rules)
    : upstream_(std::move(upstream)), rules_(std::move(rules)), doors_(std::bind_front(&Proxy::serve, this)) {}

const std::string& Proxy::password() {
  static const std::string secret = random_hex(16);
  return secret;
}

bool Proxy::hang_up(std::chrono::milliseconds patience) {
  if (!doors_.hang_up(patience)) return false;
  gate_.reopen();
  const std::lock_guard lock(alias_mutex_);
  alias_.reset();
  return true;
}

// Many scripts spell out their database's name. A second name would be a second database, which there is not.
void Proxy::admit(const std::string& database) {
  if (database == upstream_.at("dbname")) return;
  const bool is_for_upkeep = database == "postgres" || database == "template0" || database == "template1";
  const bool fits = rules_.original ? database == *rules_.original : !is_for_upkeep;
  const std::lock_guard lock(alias_mutex_);
  if (!fits || alias_.value_or(database) != database) {
    throw Doubt(
        "only the scratch database can be reached; take its name from {dsn} or $PGDATABASE, and list any other under "
        "`sources`");
  }
  alias_ = database;
}

void Proxy::serve(int socket, Door door) {
  std::string key;
  try {
    const Login login = receive_login(socket, upstream_, password());
    if (login.settings.empty()) {
      relay_cancel(login.cancel_key);
    } else {
      admit(login.database);
      std::shared_ptr<void> confinement;  // It outlasts the connection.
      const Connection server(login.settings);
      confinement = rules_.confine(PQbackendPID(server.get()));
      const std::shared_ptr<PGcancel> cancel(PQgetCancel(server.get()), PQfreeCancel);
      key = number_field(PQbackendPID(server.get())) + random_hex(2);
      {
        const std::lock_guard lock(cancellers_mutex_);
        cancellers_[key] = [cancel] {
          char ignored[256];
          PQcancel(cancel.get(), ignored, sizeof ignored);
        };
      }
      welcome(socket, server, key);
      relay(socket, server, relay_rules(confinement != nullptr, door));
      if (closing_ && rules_.owns_backends) ::kill(PQbackendPID(server.get()), SIGTERM);
    }
  } catch (const std::exception& error) {
    send_all(socket, fatal_message("08004", error.what()));
  }
  ::shutdown(socket, SHUT_RDWR);
  const std::lock_guard lock(cancellers_mutex_);
  cancellers_.erase(key);
}

void Proxy::relay_cancel(const std::string& key) {
  const std::lock_guard lock(cancellers_mutex_);
  if (const auto found = cancellers_.find(key); found != cancellers_.end()) found->second();
}

RelayRules Proxy::relay_rules(bool is_confined, Door door) {
  return {.inspect = [this, is_confined](const Statement& statement,
                                         std::string_view sql) { rules_.inspect(statement, sql, is_confined); },
          .passage =
              [this, door](const std::string& point) { return door == Door::Side ? Passage::Pass : passage_at(point); },
          .abandoned = closing_,
          .stops_backend = [this, door] { return door == Door::Front && rules_.owns_backends && gate_.has_listener(); },
          .onlooker = with_database(upstream_, "postgres"),
          .missed =
              [this](const std::string& label) {
                if (!rules_.owns_backends) rules_.missed(label);
              }};
}

Passage Proxy::passage_at(const std::string& point) {
  if (point.empty()) return gate_.ask();
  const bool to_source = !rules_.source.empty();
  return gate_.ask(
      {.effect = Effect::Send,
       .call = to_source ? "source " + rules_.source : "postgres",
       .path = point,
       .wire = {.is_proxied = true, .to_source = to_source, .only_reads = to_source && point.ends_with(" SELECT")}});
}

}  // namespace rerunproof::postgres
