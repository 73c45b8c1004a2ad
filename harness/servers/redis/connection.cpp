#include "servers/redis/connection.h"

#include <fmt/core.h>

extern "C" {
#include <hiredis/hiredis.h>
}

#include <fcntl.h>

#include <regex>
#include <set>

#include "model/error.h"
#include "model/text.h"
#include "model/urls.h"

namespace rerunproof::redis {
namespace {

constexpr std::size_t kLongestDsn = 4096;

Reply reply_of(const redisReply& given) {
  Reply reply{.text = given.str != nullptr ? std::string(given.str, given.len) : "", .number = given.integer};
  reply.items.reserve(given.elements);
  for (std::size_t i = 0; i < given.elements; ++i) reply.items.push_back(reply_of(*given.element[i]));
  return reply;
}

}  // namespace

Login parse_login(const std::string& dsn) {
  static const std::regex form(R"(redis(s?)://(?:([^:@/]*)(?::(.*))?@)?(?:\[([0-9a-fA-F:.]+)\]|([^:@/?\[]*)))"
                               R"((?::(\d{1,5}))?(?:/(\d{0,6}))?(?:\?(?:db=(\d{1,6}))?)?)");
  std::smatch parts;
  if (dsn.size() > kLongestDsn || !std::regex_match(dsn, parts, form))
    throw UsageError("redis: a connection string has the form redis://USER:PASSWORD@HOST:PORT/NUMBER");
  Login login{.host = parts.str(4) + parts.str(5),
              .user = percent_decoded(parts.str(2)),
              .password = percent_decoded(parts.str(3)),
              .database = std::stoi("0" + parts.str(parts[8].matched ? 8 : 7)),
              .uses_tls = parts.length(1) > 0};
  if (login.host.empty()) login.host = "localhost";
  if (parts[6].matched) login.port = std::stoi(parts.str(6));
  // As redis-cli reads it.
  if (!parts[3].matched) std::swap(login.user, login.password);
  return login;
}

Connection::Connection(const Login& login, std::chrono::seconds patience) {
  if (login.uses_tls)
    throw Doubt("redis: a real server cannot be read over TLS; give a redis:// address, or a tunnel's");
  const timeval limit = {patience.count(), 0};
  context_ = {login.host.starts_with('/') ? redisConnectUnixWithTimeout(login.host.c_str(), limit)
                                          : redisConnectWithTimeout(login.host.c_str(), login.port, limit),
              redisFree};
  if (!context_) throw std::bad_alloc();
  if (is_broken()) throw Doubt(fmt::format("redis: cannot connect to {}: {}", login.host, context_->errstr));
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  redisSetTimeout(context_.get(), limit);
  if (!login.user.empty()) ask({"AUTH", login.user, login.password});
  if (login.user.empty() && !login.password.empty()) ask({"AUTH", login.password});
  if (login.database != 0) ask({"SELECT", std::to_string(login.database)});
}

bool Connection::is_broken() const { return context_->err != 0; }

std::vector<Reply> Connection::ask_all(const std::vector<Words>& commands) {
  for (const Words& command : commands) {
    const std::string bytes = encoded(command);
    redisAppendFormattedCommand(context_.get(), bytes.data(), bytes.size());
  }
  std::vector<Reply> replies;
  std::string refusal;
  for (const Words& command : commands) {
    void* given = nullptr;
    if (redisGetReply(context_.get(), &given) != REDIS_OK)
      throw Doubt(fmt::format("redis: the server does not answer {}: {}", command.front(), context_->errstr));
    const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(given), freeReplyObject);
    replies.push_back(reply_of(*reply));
    if (reply->type != REDIS_REPLY_ERROR || !refusal.empty()) continue;
    // The server quotes the arguments of a command that it does not know.
    const std::string& text = replies.back().text;
    refusal = fmt::format("redis: {} failed: {}", command.front(), text.substr(0, text.find(", with args")));
  }
  if (!refusal.empty()) throw Doubt(refusal);
  return replies;
}

std::vector<int> Connection::databases() {
  std::vector<int> numbers;
  for (const std::string& line : split(ask({"INFO", "keyspace"}).text, '\n')) {
    if (line.starts_with("db")) numbers.push_back(std::stoi(line.substr(2)));
  }
  return numbers;
}

// KEYS would hold up the other clients of a real server.
std::vector<std::string> Connection::keys() {
  std::set<std::string> found;
  std::string cursor = "0";
  do {
    Reply page = ask({"SCAN", cursor, "COUNT", "2000"});
    cursor = page.items.at(0).text;
    for (Reply& key : page.items.at(1).items) found.insert(std::move(key.text));
  } while (cursor != "0");
  return {found.begin(), found.end()};
}

}  // namespace rerunproof::redis
