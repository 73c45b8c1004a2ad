#include "tests/postgres/fixture.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "reports/json.h"

namespace rerunproof::test {
namespace {

int free_port() {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

}  // namespace

Report WithPostgres::check(const std::string& arguments, int status) {
  const Finished done = folder.shell("rerunproof run --out ../out " + arguments + " > ../log 2>&1");
  EXPECT_EQ(done.status, status) << folder.read("../log");
  return parse_report(folder.read("../out/report.json"), "report.json");
}

const CheckResult& result_of(const Report& report, const std::string& id) {
  return report.checks.at(std::ranges::find(report.checks, id, &CheckResult::id) - report.checks.begin());
}

UsersServer::UsersServer() : port_(free_port()) {
  if (::geteuid() == 0) folder_.shell("chmod 755 ..; chown nobody .");
  as_owner(fmt::format(R"(set -e
    initdb --no-sync --username=admin --auth-local=trust --auth-host=scram-sha-256 --locale=C.UTF-8 data
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
      -keyout data/server.key -out data/server.crt
    printf '%s\n' "port = {0}" "listen_addresses = '127.0.0.1'" "unix_socket_directories = '$PWD'" \
      "ssl = on" "fsync = off" "autovacuum = off" "max_prepared_transactions = 4" >> data/postgresql.conf
    pg_ctl --pgdata data --log log --wait start
    psql -X -h "$PWD" -p {0} -U admin postgres -v ON_ERROR_STOP=1 -c "create user etl createdb password '{1}'" \
      -c "create database shop owner etl" -c "alter database shop set search_path = sales, public")",
                       port_, kPassword));
  ask("create schema sales");
}

UsersServer::~UsersServer() { as_owner("pg_ctl --pgdata data --mode immediate stop"); }

std::string UsersServer::dsn(const std::string& database) const {
  return fmt::format("postgresql://etl:{}@127.0.0.1:{}/{}?sslmode=require", kPassword, port_, database);
}

std::string UsersServer::ask(const std::string& sql, const std::string& database) const {
  const Finished done = folder_.shell(fmt::format("psql -XqAt {} -c {}", shell_quote(dsn(database)), shell_quote(sql)));
  EXPECT_EQ(done.status, 0) << done.err;
  return std::string(trim(done.out));
}

void UsersServer::as_admin(const std::string& sql, const std::string& database) const {
  as_owner(fmt::format("psql -X -h \"$PWD\" -p {} -U admin {} -c {}", port_, database, shell_quote(sql)));
}

void UsersServer::as_owner(const std::string& script) const {
  const Finished done = folder_.shell(
      fmt::format("PATH={}:$PATH {} sh -c {}", shell_quote(postgres::installed_server()->parent_path().string()),
                  ::geteuid() == 0 ? "setpriv --reuid=nobody --regid=65534 --clear-groups" : "", shell_quote(script)));
  EXPECT_EQ(done.status, 0) << done.out << done.err;
}

}  // namespace rerunproof::test
