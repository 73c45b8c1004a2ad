#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/digest.h"
#include "workspace/tree.h"

namespace rerunproof {

// Digests of a tree's files, by what they are to the pipeline. Scratch files are in none of them, nor are times,
// but for those of time marks.
struct FileDigests {
  Digest stores;   // The bytes of databases and their journals.
  Digest data;     // Files that targets read as they are.
  Digest others;   // Everything but `stores`, with whether each database is absent, empty or neither.
  Digest outline;  // Like `others`, but blind to what is inside attempts.
  bool has_journal = false;

  bool operator==(const FileDigests&) const = default;
};

// Files whose modification time is state, by their paths in the tree.
using TimeMarks = std::set<std::string>;

// Everything that a run of the pipeline can find: the scenario's own files, and any servers' content.
struct World {
  Tree tree;
  std::vector<std::string> servers;  // What each Server::save gave.
  FileDigests files;
  TimeMarks time_marks;

  // Its stores are as a fault left them.
  bool crashed = false;
  // It was recorded at one point of a run, and stands for neighbouring points whose stores differ until they recover.
  bool stand_in = false;
  // A digest of what its stores recover to, if a recording gave one.
  std::optional<Digest> recovered;
  // If not 0, it is never taken for an equal world, so whatever follows it runs for real.
  std::uint64_t serial = 0;
};
using WorldPtr = std::shared_ptr<const World>;

}  // namespace rerunproof
