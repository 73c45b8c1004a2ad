#pragma once

#include <string>
#include <vector>

#include "scenarios/contract/attempts.h"

namespace rerunproof::contract {

// A batch before it is laid out as an attempt.
struct PlannedBatch {
  std::string id;
  std::vector<Change> changes;
  unsigned parts = 1;
};

// What makes an attempt invalid. Each leaves the rest of the attempt in order, so that only one test can notice it.
enum class Flaw {
  MissingFile,
  CutFile,
  AlteredFile,
  NoManifest,
  WrongSize,
  WrongCount,
  MissingDataset,
  PathOutside,            // ../attempt_id=1/orders/...
  PathOutsideInDisguise,  // orders/../../attempt_id=1/orders/...
  NewerManifest,
  RecordWithoutKey,
  RecordWithoutVersion,
  PathElsewhere,  // Inside the attempt, but not under its dataset's name.
  // Version 1 does not say what these lead to.
  UnknownDataset,
  PathTwice,
  WrongType,
};

// How many of them, from the first, the mapping's version knows.
unsigned flaw_count(const Mapping& mapping);

// Writes a scenario, one request to the publisher at a time. It does not know what should come of them.
class Script {
 public:
  Script(const Mapping& mapping, Salt salt) : mapping_(mapping), salt_(salt) {}

  // Each of these makes a new attempt.
  void publish(const PlannedBatch& draft);
  void publish_renamed(const PlannedBatch& draft);  // The same content under other file names, listed in another order.
  void publish_with_stray(const PlannedBatch& draft);
  // `column` is the one that gets a value of the wrong type; by default the version.
  void publish_flawed(PlannedBatch draft, Flaw flaw, std::size_t dataset, const std::string& column = "");
  void publish_missing_a_file(const PlannedBatch& draft);  // With the very manifest that `publish` would give it.
  void kill_and_retry(const PlannedBatch& draft, const Fault& fault);

  // Runs the first attempt that `publish` or `kill_and_retry` made of this batch, or else a new one.
  void replay(const PlannedBatch& draft);

  const Scenario& scenario() const { return scenario_; }

 private:
  Files files_of(const PlannedBatch& draft) const { return data_files(mapping_, draft.changes, salt_, draft.parts); }
  Step& run(const std::string& id, Files files);

  const Mapping& mapping_;
  Salt salt_;
  Scenario scenario_;
};

}  // namespace rerunproof::contract
