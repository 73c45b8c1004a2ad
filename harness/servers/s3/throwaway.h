#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "servers/relay/sockets.h"
#include "servers/s3/request.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::s3 {

// The program that RERUNPROOF_WEED or RERUNPROOF_MINIO names, or else the `weed` or the `minio` on the PATH.
std::optional<std::filesystem::path> installed_server();

// A new SeaweedFS or MinIO on loopback, with one bucket, and with keys that only the harness has. For any thread.
class ThrowawayServer {
 public:
  static constexpr const char* kBucket = "rerunproof-throwaway";

  // The one that all workers share, for as long as any of them holds it. Throws Doubt.
  static std::shared_ptr<ThrowawayServer> shared();
  ThrowawayServer();

  // About its bucket. Throws Doubt if the server itself fails, since that says nothing of the pipeline.
  http::Message ask(Request request) const;

 private:
  void start_minio(const std::filesystem::path& program);
  void start_seaweedfs(const std::filesystem::path& program);
  void require_writes() const;
  int new_port() { return ports_.emplace_back().number(); }

  std::list<wire::ReservedPort> ports_;
  int port_ = new_port();
  Credentials credentials_;
  std::list<ServerFolder> folders_;  // One for each process.
};

}  // namespace rerunproof::s3
