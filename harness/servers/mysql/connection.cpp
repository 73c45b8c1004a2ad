#include "servers/mysql/connection.h"

#include <mysql.h>

#include <charconv>
#include <mutex>

#include "model/text.h"
#include "model/urls.h"
#include "servers/relay/sql_text.h"
#include "support/cancellation.h"

namespace rerunproof::mysql {
namespace {

constexpr unsigned kSecondsToConnect = 30;
constexpr unsigned kHighestPort = 65535;

constexpr const char* kSessionSettings =
    "set names utf8mb4, time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', autocommit = 1, "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, sql_quote_show_create = 1, "
    "group_concat_max_len = 1048576, lock_wait_timeout = 30, wait_timeout = 2147483, net_write_timeout = 86400 "
    "/*M! , max_statement_time = 0 */";

[[noreturn]] void refuse_dsn(const std::string& why) {
  throw UsageError("a MySQL connection string is mysql://USER:PASSWORD@HOST:PORT/DATABASE, but this one " + why);
}

// Takes off the letter at this place, and returns what followed it.
std::string cut_off(std::string_view& text, std::size_t at) {
  if (at == std::string_view::npos) return "";
  const std::string tail(text.substr(at + 1));
  text = text.substr(0, at);
  return tail;
}

void set_option(Settings& settings, std::string_view option) {
  const std::string value = percent_decoded(cut_off(option, option.find('=')));
  const std::string name = replace_all(lower_case(option), "_", "-");
  if (is_one_of(name, {"socket", "unix-socket"})) {
    settings.socket = value;
  } else if (name == "ssl-ca") {
    settings.authority = value;
  } else if (is_one_of(name, {"ssl-mode", "sslmode"})) {
    const std::string mode = lower_case(value);
    settings.verifies_server = mode.starts_with("verify");
    settings.requires_tls = !is_one_of(mode, {"disabled", "preferred"});
  } else if (!is_one_of(name, {"", "charset"})) {
    refuse_dsn("has an option other than socket, ssl-mode and ssl-ca");
  }
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

MYSQL* new_handle() {
  static std::once_flag once;
  std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });
  MYSQL* handle = mysql_init(nullptr);
  return handle != nullptr ? handle : throw std::bad_alloc();
}

}  // namespace

Settings parse_dsn(const std::string& dsn) {
  if (!dsn.starts_with("mysql://") && !dsn.starts_with("mariadb://")) refuse_dsn("starts otherwise");
  std::string_view rest = std::string_view(dsn).substr(dsn.find("://") + 3);
  Settings settings;
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    std::string_view login = rest.substr(0, at);
    settings.password = percent_decoded(cut_off(login, login.find(':')));
    settings.user = percent_decoded(login);
    rest.remove_prefix(at + 1);
  }
  for (const std::string& option : split(cut_off(rest, rest.find('?')), '&')) set_option(settings, option);
  settings.database = percent_decoded(cut_off(rest, rest.find('/')));
  if (settings.database.empty()) refuse_dsn("names no database");
  if (const std::string port = rest.ends_with(']') ? "" : cut_off(rest, rest.rfind(':')); !port.empty()) {
    const char* end = std::from_chars(port.data(), port.data() + port.size(), settings.port).ptr;
    if (end != port.data() + port.size() || settings.port == 0 || settings.port > kHighestPort)
      refuse_dsn("has no valid port");
  }
  if (!rest.empty()) settings.host = rest.starts_with('[') ? rest.substr(1, rest.size() - 2) : rest;
  return settings;
}

Connection::Connection(const Settings& settings) : connection_(new_handle(), mysql_close) {
  MYSQL* handle = connection_.get();
  const unsigned no = 0;
  const unsigned protocol = settings.socket.empty() && settings.port != 0 ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_DEFAULT;
  const my_bool tries_tls = settings.socket.empty() || settings.requires_tls;
  const my_bool verifies = settings.verifies_server;
  mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &no);
  mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &kSecondsToConnect);
  mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &tries_tls);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
  mysql_options(handle, MYSQL_OPT_SSL_CA, or_null(settings.authority));
  if (mysql_real_connect(handle, settings.socket.empty() ? settings.host.c_str() : "localhost", or_null(settings.user),
                         settings.password.c_str(), or_null(settings.database), settings.port, or_null(settings.socket),
                         0) == nullptr)
    fail();
  if (settings.requires_tls && mysql_get_ssl_cipher(handle) == nullptr) throw SqlError("the server has no TLS", 0);
  run(kSessionSettings);
}

void Connection::fail() const { throw SqlError(mysql_error(connection_.get()), mysql_errno(connection_.get())); }

TextRows Connection::run(const std::string& sql) {
  TextRows rows;
  stream(sql, nullptr, [&](RowView row) { rows.emplace_back(row.begin(), row.end()); });
  return rows;
}

void Connection::stream(const std::string& sql, const std::function<void(const MYSQL_FIELD*, std::size_t)>& start,
                        const std::function<void(RowView)>& visit) {
  MYSQL* handle = connection_.get();
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) fail();
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_use_result(handle), mysql_free_result);
  if (result) {
    std::vector<std::string_view> cells(mysql_num_fields(result.get()));
    if (start) start(mysql_fetch_fields(result.get()), cells.size());
    while (const MYSQL_ROW row = mysql_fetch_row(result.get())) {
      const unsigned long* sizes = mysql_fetch_lengths(result.get());
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = {row[i], sizes[i]};
      throw_if_cancelled();
      visit(cells);
    }
  }
  if (mysql_errno(handle) != 0) fail();
}

bool Connection::is_alive() { return mysql_ping(connection_.get()) == 0; }
bool Connection::had_warnings() const { return mysql_warning_count(connection_.get()) > 0; }

std::string backquoted(const std::string& name) { return '`' + replace_all(name, "`", "``") + '`'; }

std::string literal(std::string_view text) {
  std::string escaped(2 * text.size() + 1, '\0');
  escaped.resize(mysql_escape_string(escaped.data(), text.empty() ? "" : text.data(), text.size()));
  return '\'' + escaped + '\'';
}

}  // namespace rerunproof::mysql
