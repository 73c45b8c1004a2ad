#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "model/digest.h"
#include "model/operation.h"

namespace rerunproof {

// What a file of the workspace is to the targets.
enum class FileRole {
  None,
  Data,     // Read as it is: a Parquet part, a Delta log entry.
  Store,    // A database, which locks this file and then recovers by itself.
  Journal,  // Part of a Store's recovery: -journal, -wal, .wal.
  Index,    // Rebuilt by the Store, and written through a shared mapping: -shm.
};

// The empty tables that stand in for missing ones when a metric or the watermark is queried.
struct KnownSchema;

struct ReadOptions {
  std::set<std::string> masked;  // relation or relation.column; these are left out of all but State::whole.
  // Found to vary between clean runs: a relation, which is left out, or relation.column, which is compared as a clock.
  std::set<std::string> varying;
  std::shared_ptr<const KnownSchema> schema;
};

// Follows the files of the stores through a run, so that rows are scanned only when they may have changed.
class CrashView {
 public:
  virtual ~CrashView() = default;
  // A successful operation on a Store or Journal file. Reads what it touched, without taking locks.
  virtual void follow(const Operation& operation) = 0;
  // If the keys of two moments are equal, a kill at either leaves stores that recover to the same content.
  virtual Digest key() = 0;
};

// A digest of the bytes of a file in a throwaway copy, which is far cheaper than reading it. Nothing if it is unknown.
using ContentOf = std::function<std::optional<Digest>(const std::string& file)>;

}  // namespace rerunproof
