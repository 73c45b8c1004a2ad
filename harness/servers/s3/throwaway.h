#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "servers/relay/sockets.h"
#include "servers/s3/request.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::s3 {

// The program that RERUNPROOF_MINIO names, or else the `minio` on the PATH.
std::optional<std::filesystem::path> installed_server();

// A new MinIO on a loopback port, with keys that only the harness has. For any thread.
class ThrowawayServer {
 public:
  // The one that all workers share, for as long as any of them holds it. Throws Doubt.
  static std::shared_ptr<ThrowawayServer> shared();
  ThrowawayServer();

  // Throws Doubt if the server itself fails, since that says nothing of the pipeline.
  http::Message ask(Request request) const;

 private:
  wire::ReservedPort port_;
  Credentials credentials_;
  ServerFolder folder_;
};

}  // namespace rerunproof::s3
