#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/config.h"
#include "model/digest.h"
#include "model/operation.h"

namespace rerunproof {

enum class DamageKind {
  None,
  Delete,        // A data file.
  Cut,           // A data file loses its last record.
  Alter,         // One digit of one value.
  DropManifest,  //
  Stray,         // A renamed copy of a data file appears beside it.
};

struct Damage {
  DamageKind kind = DamageKind::None;
  std::size_t file = 0;  // Which data file, in sorted order. Names are no use, as an extract may choose them at random.

  bool operator==(const Damage&) const = default;
  explicit operator bool() const { return kind != DamageKind::None; }
};

struct Batch {
  std::string id;
  std::string input;   // Where the input appears, spelt as a config would. Empty if the batch has none.
  std::string sample;  // The id of the config's batch whose input this starts from. Empty: it starts from nothing.
  Files files;         // These replace the sample's files, or join them.
  Damage edit;         // Then this is done, to make other content under a known id.
  std::optional<Instant> at;

  bool operator==(const Batch&) const = default;
};

// The config's batches, oldest first.
std::vector<Batch> sample_batches(const Config& config);

// Equal for batches with the same id and content.
Digest digest_of(const Batch& batch);

enum class Stage { Setup, Deliver, Extract, Run, Previous, Rebuild };

const Command& command_of(const Config& config, Stage stage);

// Whether batches are brought to a source that keeps them, by `deliver` or by `cut`.
bool delivers(const Config& config);
bool cut_delivers(const Config& config);

// Whether a command that works on a batch, or `env`, names this placeholder or its variable.
bool mentions(const Config& config, const std::string& placeholder);

// Config::records, and then Config::more_records.
std::vector<RecordsSpec> all_records(const Config& config);

// The file that `cut` takes its tables from, unless that is a target.
std::vector<TargetSpec> databases_beside_targets(const Config& config);

// Just before the n-th such call on a file, counted from 1. A global count would not survive threads.
struct Point {
  Stage stage = Stage::Run;
  std::string call;
  std::string file;
  std::uint64_t nth = 0;
  // The same point for a pipeline that picks names at random: here each name that it made is a *.
  std::string shape;
  std::uint64_t shape_nth = 0;
  // For a point of the relay's, as WireTraits has them.
  Moment moment = Moment::None;
  bool removes = false;

  bool operator==(const Point&) const = default;
};

enum class FaultKind {
  None,
  Kill,         // SIGKILL to every process.
  Terminate,    // SIGTERM to the process group.
  Interrupt,    // SIGINT to the process group.
  KillParent,   // SIGKILL to the first process alone.
  KillChild,    // SIGKILL to the child that is at the point.
  NoSpace,      // A short write where there can be one, and then ENOSPC.
  IoError,      // EIO
  SideEffects,  // Every change under `side_effects` fails. It has no point.
  Disconnect,   // A connection is closed before a request, or before its reply.
  Unavailable,  // The same, with a 503 from an HTTP server.
  PowerCut,
  Pause,         // Until a run of another batch, or the same one, has ended or stalled.
  KillReader,    // SIGKILL to the child that is about to hand its output to another process.
  Orphan,        // KillParent, and then the child is paused while the retry runs.
  SourceChange,  // A pause between two reads, while another batch is delivered.
};

// What a power cut takes, of all that was never synced.
enum class PowerLoss {
  Everything,  // Names and contents.
  Contents,    // Names are all there, but each file holds only what was synced.
  Names,       // Contents are all there, under the names that were synced.
  OtherFiles,  // As Contents, but the file that was written last has overtaken the others, and is whole.
};

// In a plan, a fault may stand for many points. The engine makes one scenario for each.
enum class Aim {
  AtPoint,     // Fault::point
  Everywhere,  // Every point.
  Spread,      // Each kind of call on each file, then more up to Fault::limit; with --exhaustive, every point.
  Few,         // Fault::limit points, in different states if there are so many.
  NewStates,   // In a retry: up to Fault::limit points that leave a state which the first kill could not.
  Somewhere,   // One point, chosen by Fault::limit as a random number.
};

struct Fault {
  FaultKind kind = FaultKind::None;
  Aim aim = Aim::AtPoint;
  std::uint64_t limit = 0;
  Point point;
  bool lasting = false;                    // Every later call, or request to that server, fails too.
  PowerLoss loss = PowerLoss::Everything;  // PowerCut
  std::size_t other_batch = 0;             // Pause, Orphan and SourceChange

  bool operator==(const Fault&) const = default;
  explicit operator bool() const { return kind != FaultKind::None; }
};

enum class StepKind {
  Run,            // Put the input in place, deliver it if it is new, extract it if need be, and run.
  Retry,          // Run again on whatever is there; extract again only if that failed.
  RetryIfFailed,  // The same, but only if the batch's last run failed.
};

enum class Attempt {
  Current,   // A new one only if the batch has no whole attempt with this content.
  New,       //
  Existing,  // Extract into the current attempt's folder again, and do not run.
};

struct Step {
  StepKind kind = StepKind::Run;
  std::size_t batch = 0;  // In Scenario::batches.
  Attempt attempt = Attempt::Current;
  Damage damage;  // To the input, or with `extract` to the attempt, just before `run`.
  Fault fault;
  Duration clock_shift{0};
  std::string time_zone;     // For TZ.
  Stage stage = Stage::Run;  // Previous and Rebuild take the place of `run`. With Deliver, the step ends after that.
  // Removed first, as by a person who follows a report's advice. No saved case has any.
  std::vector<std::string> clean_up;
  // Each file that `deliver` would append to is first renamed to NAME.1, and an empty one takes its place.
  bool rotates = false;

  bool operator==(const Step&) const = default;
};

// A plain value: all that is needed, beside the config, to make something happen again.
struct Scenario {
  std::vector<Batch> batches;  // In their clean order. An id that comes twice is reused; the first has its place.
  std::vector<Step> steps;
  // If set, the same records as `batches`, cut another way. A clean run of these gives the expected state.
  std::vector<Batch> reference;
  bool apart = false;       // Shares no run with the clean one, and each step starts at least 1.1 s after its twin.
  std::size_t records = 0;  // In all_records(): the entry that its batches were generated for.

  bool operator==(const Scenario&) const = default;
};

// These batches, in order, once each, with no fault. One that is listed twice is replayed.
Scenario clean_scenario(const std::vector<Batch>& batches);

}  // namespace rerunproof
