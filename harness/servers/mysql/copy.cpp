#include "servers/mysql/copy.h"

#include <fmt/core.h>

#include "model/text.h"
#include "servers/mysql/connection.h"

namespace rerunproof::mysql {
namespace {

// The throwaway server has neither the accounts that defined views and routines, nor MySQL's own collations.
constexpr const char* kDumpScript = R"sh(set -e
PATH="$1/../bin:$PATH" mariadb-dump --no-defaults {} --single-transaction --skip-lock-tables --no-tablespaces \
  --routines --hex-blob --default-character-set=utf8mb4 -- "$NAME" > whole.sql
LC_ALL=C sed -E '/^(INSERT INTO |\()/!{{s/DEFINER=`[^`]*`@`[^`]*`//; s/utf8mb4_0900_(bin|as_cs)/utf8mb4_bin/g
  s/utf8mb4_0900_a[is]_ci/utf8mb4_general_ci/g; }}' whole.sql > database.sql
rm whole.sql
chmod a+r database.sql)sh";

constexpr const char* kFillScript = R"sh(
PATH="$1/../bin:$PATH" mariadb --no-defaults --binary-mode --socket="$2/socket" --user=rerunproof --database={} \
  --max-allowed-packet=1G < database.sql && rm -f database.sql)sh";

std::string dump_options(const Settings& source, bool has_rows) {
  std::vector<std::string> words = {"--host=" + (source.socket.empty() ? source.host : "localhost")};
  if (!source.socket.empty()) words.push_back("--socket=" + source.socket);
  if (source.socket.empty() && source.port != 0)
    words.insert(words.end(), {"--protocol=tcp", "--port=" + std::to_string(source.port)});
  if (!source.user.empty()) words.push_back("--user=" + source.user);
  if (!source.authority.empty()) words.push_back("--ssl-ca=" + std::filesystem::absolute(source.authority).string());
  if (source.requires_tls) words.emplace_back("--ssl");
  words.emplace_back(source.verifies_server ? "--ssl-verify-server-cert" : "--skip-ssl-verify-server-cert");
  if (!has_rows) words.emplace_back("--no-data");
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace

void copy_database(const ServerOptions& options, const ServerFolder& folder) {
  const Settings source = parse_dsn(options.copy);
  try {
    const Connection trial(source);  // Unlike the program, this refuses a server without the TLS that was asked for.
    // An argument is there for any user to list.
    folder.run_as_user(fmt::format(kDumpScript, dump_options(source, options.rows)),
                       {"NAME=" + source.database, "MYSQL_PWD=" + source.password});
    folder.run(fmt::format(kFillScript, shell_quote(source.database)));
  } catch (const Doubt& error) {
    throw Doubt(
        fmt::format("mysql: cannot copy the database {}: {}\nThe user must be able to read all of it, and "
                    "MariaDB must understand its schema",
                    source.database, error.what()));
  }
}

}  // namespace rerunproof::mysql
