#pragma once

#include <string>
#include <vector>

#include "setup/draft.h"

namespace rerunproof {

// The config for a first run. If the project's `text` speaks of S3, it gets the throwaway server, so that
// the run finds no real bucket, and shows what it writes.
Config with_buckets_if_mentioned(Config config, const std::string& text);

// The draft's targets were guessed from paths in the buckets' mirror; this gives them their URLs. Any other bucket
// among the `written` paths becomes a source, so that the pipeline keeps its server.
void name_buckets(Draft& draft, const std::vector<std::string>& written, const std::string& text);

// Whether a path, absolute or relative, is that of an object.
bool is_an_object(const std::string& path);

}  // namespace rerunproof
