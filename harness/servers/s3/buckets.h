#pragma once

#include <filesystem>
#include <memory>

#include "model/config.h"
#include "servers/endpoint.h"

namespace rerunproof::s3 {

// One worker's view of the throwaway server, behind a proxy. The scenario's files under `root` say what it holds: the
// server is brought into line with them before each command, and they with it after each request. The buckets
// of the config's targets and sources are listed even while empty. Throws Doubt if there is no server to start.
std::unique_ptr<Endpoint> make_buckets(const Config& config, const std::filesystem::path& root);

}  // namespace rerunproof::s3
