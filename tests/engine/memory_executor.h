#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/exec/executor.h"
#include "support/files.h"

namespace rerunproof::test {

// One step of a made-up pipeline. It carries a value, which starts as the batch's id. In a path, @ is that id.
struct Instruction {
  enum Kind {
    Write,         // The value, in place of what `path` held.
    Append,        //
    Rename,        // `path` to `other`, if it is there.
    Remove,        //
    Lock,          // Makes `path`, or fails if it is there.
    StopIfThere,   // With success.
    Read,          // These four add what they learn to the value.
    Measure,       //
    CountBeside,   // The names in the folder of `path`.
    CheckIfEmpty,  // As it opens `path` to append.
  };
  Kind kind = Write;
  std::string path;
  std::string other;
};
using Program = std::vector<Instruction>;

std::string describe(const Program& program);

// Runs a program on snapshots alone, with no process. The target is the folder `out`, whose rows are the lines of its
// visible files; there are two batches.
class MemoryExecutor : public Executor {
 public:
  MemoryExecutor(Program program, unsigned jobs);

  const Snapshot& snapshot() const override { return *snapshot_; }
  unsigned jobs() const override { return jobs_; }
  RunNotes& notes() override { return notes_; }

  Run run(const RunRequest& request) override { return interpret(request, nullptr); }
  Run strike(const RunRequest& request, const Fault& fault, const Invocation& /*other*/) override {
    return interpret(request, &fault.point);
  }

  State read(const World& world, const ReadOptions& reading) override;
  void scan(const World& world, const std::string& relation, const ReadOptions& reading, const RowVisitor& visit,
            const RowSieve& sieve) override;
  std::vector<std::string> key_of(const World& /*world*/, const std::string& /*relation*/) override { return {}; }
  std::shared_ptr<const KnownSchema> schema(const World& /*world*/) override { return nullptr; }
  void finish() override {}

  // A run for which this holds fails at once.
  std::function<bool(const RunRequest&)> is_flaky;

 private:
  Run interpret(const RunRequest& request, const Point* kill);

  Program program_;
  unsigned jobs_;
  TempFolder scratch_;
  Config config_;
  TargetSet targets_;
  std::optional<Snapshot> snapshot_;
  RunNotes notes_;
};

}  // namespace rerunproof::test
