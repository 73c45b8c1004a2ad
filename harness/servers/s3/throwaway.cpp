#include "servers/s3/throwaway.h"

#include <fmt/chrono.h>

#include <cstdlib>
#include <ctime>
#include <mutex>

#include "model/error.h"
#include "model/text.h"
#include "servers/http/stream.h"
#include "servers/kind.h"
#include "support/secrets.h"

namespace rerunproof::s3 {
namespace {

constexpr int kNotImplemented = 501;

ServerFolder::Rules minio_rules(const Credentials& credentials) {
  return {
      .name = "s3",
      .programs = require_program(*find_server_kind("s3")),
      .env = {"MINIO_ROOT_USER=" + credentials.key_id, "MINIO_ROOT_PASSWORD=" + credentials.secret, "MINIO_BROWSER=off",
              "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_API_ODIRECT=off", "MINIO_SCANNER_SPEED=slowest"},
      .may_connect = true};
}

}  // namespace

std::optional<std::filesystem::path> installed_server() {
  const char* named = std::getenv("RERUNPROOF_MINIO");
  return find_program(named != nullptr && *named != '\0' ? std::filesystem::absolute(named) : "minio");
}

std::shared_ptr<ThrowawayServer> ThrowawayServer::shared() {
  static std::mutex mutex;
  static std::weak_ptr<ThrowawayServer> running;
  const std::lock_guard lock(mutex);
  std::shared_ptr<ThrowawayServer> server = running.lock();
  if (!server) running = server = std::make_shared<ThrowawayServer>();
  return server;
}

ThrowawayServer::ThrowawayServer() : credentials_{random_hex(8), random_hex(16)}, folder_(minio_rules(credentials_)) {
  const std::string command = fmt::format(R"("$1" server --quiet --address 127.0.0.1:{} "$2/data")", port_.number());
  folder_.start(command, "KILL", [this] {
    if (const http::Message reply = ask({.method = "GET"}); !reply.is_success()) throw Doubt(reply.body);
  });
}

http::Message ThrowawayServer::ask(Request request) const {
  const std::string host = fmt::format("127.0.0.1:{}", port_.number());
  const std::string now = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(std::time(nullptr)));
  std::optional<http::Message> reply =
      http::ask(port_.number(), signed_message(std::move(request), host, credentials_, now));
  if (!reply) throw Doubt("s3: the throwaway server does not answer");
  if (reply->status >= 500 && reply->status != kNotImplemented)
    throw Doubt(fmt::format("s3: the throwaway server failed with {}: {}", reply->status, reply->body));
  return std::move(*reply);
}

}  // namespace rerunproof::s3
