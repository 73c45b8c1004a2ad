#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/digest.h"
#include "sandbox/workspace/tree.h"

namespace rerunproof {

// Digests of a tree's files, by what they are to the pipeline. Scratch files are in none of them. Each is a sum over
// files, so that it can follow a change at the cost of that change.
struct FileDigests {
  Digest stores;    // The bytes of databases and their journals.
  Digest presence;  // Whether each database is absent, empty or neither.
  Digest others;    // Every other file.
  Digest data;      // Those of them that a reader of a target may notice.
  Digest outline;   // `presence` and `others`, but blind to what is inside attempts.
  std::int64_t journals = 0;

  // These two are no sums.
  Digest behind_links;  // What the links in targets lead to.
  Digest times;         // Of the time marks.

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
  std::set<std::string> links;  // In targets, named as in Operation.

  // A digest of what its stores recover to, if a recording gave one.
  std::optional<Digest> recovered;
  // If not 0, it is never taken for an equal world, so whatever follows it runs for real.
  std::uint64_t serial = 0;
};
using WorldPtr = std::shared_ptr<const World>;

}  // namespace rerunproof
