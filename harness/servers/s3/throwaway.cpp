#include "servers/s3/throwaway.h"

#include <fmt/chrono.h>

#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>

#include "model/error.h"
#include "model/text.h"
#include "servers/http/stream.h"
#include "servers/kind.h"
#include "support/secrets.h"

namespace rerunproof::s3 {
namespace {

constexpr int kNotImplemented = 501;

// These hide the settings in /etc/seaweedfs, which may lead to a real cluster's stores.
const std::map<std::string, std::string> kSeaweedSettings = {
    {"master.toml", "[master.volume_growth]\ncopy_1 = 1\n"},
    {"filer.toml", "[leveldb2]\nenabled = true\ndir = \"data\"\n"},
    {"credential.toml", ""},
    {"notification.toml", ""},
    {"security.toml", ""}};

struct Installed {
  std::optional<std::filesystem::path> program;
  bool is_seaweedfs = false;
};

Installed find_installed() {
  for (const auto& [variable, is_seaweedfs] : {std::pair("RERUNPROOF_WEED", true), {"RERUNPROOF_MINIO", false}}) {
    const char* named = std::getenv(variable);
    if (named != nullptr && *named != '\0') return {find_program(std::filesystem::absolute(named)), is_seaweedfs};
  }
  const std::optional<std::filesystem::path> weed = find_program("weed");
  return {weed ? weed : find_program("minio"), weed.has_value()};
}

}  // namespace

std::optional<std::filesystem::path> installed_server() { return find_installed().program; }

std::shared_ptr<ThrowawayServer> ThrowawayServer::shared() {
  static std::mutex mutex;
  static std::weak_ptr<ThrowawayServer> running;
  const std::lock_guard lock(mutex);
  std::shared_ptr<ThrowawayServer> server = running.lock();
  if (!server) running = server = std::make_shared<ThrowawayServer>();
  return server;
}

ThrowawayServer::ThrowawayServer() : credentials_{random_hex(8), random_hex(16)} {
  const std::filesystem::path program = require_program(*find_server_kind("s3"));
  find_installed().is_seaweedfs ? start_seaweedfs(program) : start_minio(program);
}

void ThrowawayServer::start_minio(const std::filesystem::path& program) {
  ServerFolder& folder = folders_.emplace_back(
      ServerFolder::Rules{.name = "s3",
                          .programs = program,
                          .env = {"MINIO_ROOT_USER=" + credentials_.key_id,
                                  "MINIO_ROOT_PASSWORD=" + credentials_.secret, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
                                  "MINIO_CALLHOME_ENABLE=off", "MINIO_API_ODIRECT=off", "MINIO_SCANNER_SPEED=slowest"},
                          .may_connect = true});
  folder.start(fmt::format(R"("$1" server --quiet --address 127.0.0.1:{} "$2/data")", port_), "KILL",
               [this] { require_writes(); });
}

// `weed server` would run all four parts, but it leaves sockets in /tmp, and sleeps between them.
void ThrowawayServer::start_seaweedfs(const std::filesystem::path& program) {
  const auto start = [&](const std::string& part, int port, const std::string& options) {
    ServerFolder& folder = folders_.emplace_front(
        ServerFolder::Rules{.name = "s3",
                            .programs = program,
                            .env = {"AWS_ACCESS_KEY_ID=" + credentials_.key_id,
                                    "AWS_SECRET_ACCESS_KEY=" + credentials_.secret, "AWS_EC2_METADATA_DISABLED=true"},
                            .may_connect = true});
    for (const auto& [name, text] : kSeaweedSettings) {
      write_file(folder.path() / name, text);
      std::filesystem::permissions(folder.path() / name, std::filesystem::perms::others_read,
                                   std::filesystem::perm_options::add);
    }
    const int calls = new_port();
    folder.start(fmt::format(R"("$1" {} -ip.bind=127.0.0.1 -port={} -port.grpc={} {})", part, port, calls, options),
                 "KILL", [&] {
                   if (!wire::connect_to(calls)) throw Doubt("it does not listen");
                   if (port == port_) require_writes();
                 });
    return fmt::format("127.0.0.1:{}.{}", port, calls);
  };
  const std::string master = start("master", new_port(), "-ip=127.0.0.1 -mdir=data -peers=none -telemetry=false");
  start("volume", new_port(), "-ip=127.0.0.1 -dir=data -max=100 -minFreeSpace=0 -master=" + master);
  const std::string filer = start("filer", new_port(), "-ip=127.0.0.1 -localSocket=socket -master=" + master);
  start("s3", port_, "-port.iceberg=0 -iam=false -localSocket=socket -filer=" + filer);
}

// SeaweedFS 4.18 holds up its second write for 20 seconds, which no pipeline should meet.
void ThrowawayServer::require_writes() const {
  ask({.method = "PUT"});
  ask({.method = "PUT", .key = "probe", .body = "probe"});
  if (const http::Message reply = ask({.method = "PUT", .key = "probe", .body = "probe"}); !reply.is_success())
    throw Doubt(reply.body);
}

http::Message ThrowawayServer::ask(Request request) const {
  request.bucket = kBucket;
  const std::string host = fmt::format("127.0.0.1:{}", port_);
  const std::string now = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(std::time(nullptr)));
  std::optional<http::Message> reply = http::ask(port_, signed_message(std::move(request), host, credentials_, now));
  if (!reply) throw Doubt("s3: the throwaway server does not answer");
  if (reply->status >= 500 && reply->status != kNotImplemented)
    throw Doubt(fmt::format("s3: the throwaway server failed with {}: {}", reply->status, reply->body));
  return std::move(*reply);
}

}  // namespace rerunproof::s3
