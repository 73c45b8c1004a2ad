#include "servers/postgres/copy.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "model/text.h"
#include "stores/store.h"

namespace rerunproof::postgres {
namespace {

// Roles that the new cluster has already may fail. Who granted a role does not matter, and may not hold here.
constexpr const char* kDump = R"sh(set -e
"$1/pg_dumpall" --dbname "$SOURCE" --database "$NAME" --no-password --roles-only --no-role-passwords > all-roles.sql
sed 's/ GRANTED BY .*;$/;/' all-roles.sql > roles.sql
"$1/pg_dump" --dbname "$SOURCE" --no-password --create --no-tablespaces --no-subscriptions --enable-row-security \
  --lock-wait-timeout 30s $PARTS > whole.sql
LC_ALL=C sed '1,/^CREATE DATABASE /{/^CREATE DATABASE /d;}' whole.sql > database.sql
rm whole.sql
chmod a+r roles.sql database.sql)sh";

constexpr const char* kRestore = R"sh(
export PGHOST="$2" PGUSER=rerunproof PGDATABASE=template1
"$1/psql" -Xq -f roles.sql >/dev/null 2>&1
"$1/psql" -Xq -v ON_ERROR_STOP=1 -f database.sql >/dev/null && rm -f database.sql)sh";

constexpr const char* kLocale = R"(
select format('encoding %L lc_collate %L lc_ctype %L', pg_encoding_to_char(encoding), datcollate, datctype),
       format('encoding %L locale ''C''', pg_encoding_to_char(encoding)), current_setting('search_path')
from pg_database where datname = current_database())";

}  // namespace

Settings resolved_login(const std::string& dsn) {
  Settings settings = parse_dsn(dsn);
  try {
    const Connection trial(settings);
    settings["dbname"] = PQdb(trial.get());
    settings["user"] = PQuser(trial.get());
    settings["password"] = PQpass(trial.get());
  } catch (const Doubt& error) {
    throw Doubt(fmt::format("postgres: {}", error.what()));
  }
  return settings;
}

std::string copy_database(const ServerOptions& options, const ServerFolder& folder, const Settings& throwaway) {
  Settings source = resolved_login(options.copy);
  const std::vector<std::string> traits = Connection(source).run(kLocale).at(0);
  const std::string name = source.at("dbname");
  // An argument is there for any user to list.
  const std::string password = source.extract("password").mapped();
  try {
    folder.run_as_user(kDump, {"SOURCE=" + conninfo_of(source), "NAME=" + name, "PGPASSWORD=" + password,
                               options.rows ? "PARTS=" : "PARTS=--schema-only"});
    {
      Connection admin(throwaway);
      admin.run("drop database if exists " + quote_name(name));
      const std::string create = fmt::format("create database {} template template0 ", quote_name(name));
      try {
        admin.run(create + traits[0]);
      } catch (const SqlError&) {
        admin.run(create + traits[1]);  // This machine lacks the locale.
      }
    }
    folder.run(kRestore);
  } catch (const Doubt& error) {
    throw Doubt(
        fmt::format("cannot copy the database {}: {}\nThe user must be able to read all of it, and this "
                    "machine's PostgreSQL must be as new as its server, with the same extensions",
                    name, error.what()));
  }
  // Metrics name tables as the pipeline's user would.
  Connection inside(with_database(throwaway, name));
  inside.run(fmt::format(
      "select set_config('search_path', {}, true); "
      "alter role rerunproof in database {} set search_path from current",
      inside.literal(replace_all(traits[2], "\"$user\"", quote_name(source.at("user")))), quote_name(name)));
  return name;
}

}  // namespace rerunproof::postgres
