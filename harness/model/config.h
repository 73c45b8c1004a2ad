#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/contract.h"
#include "model/instant.h"

namespace rerunproof {

// A command as the user wrote it, placeholders and all.
struct Command {
  std::vector<std::string> words;  // An argv, or one script for sh. Empty: no such command.
  bool is_script = false;

  bool operator==(const Command&) const = default;
  explicit operator bool() const { return !words.empty(); }
};

// How a throwaway server stands in for one of the user's.
struct ServerOptions {
  std::vector<std::string> addresses;  // Each host:port or socket at which the pipeline expects it.
  std::string copy;                    // A connection string. The throwaway starts with that database's schema,
  bool rows = false;                   // and with its rows.
  std::string password;                // For a client that checks whether the server knows it.

  bool operator==(const ServerOptions&) const = default;
};

inline constexpr const char* kThrowaway = "throwaway";

struct TargetSpec {
  std::string kind;      // The name of a TargetKind.
  std::string location;  // A path or glob relative to the workspace, which may start with .., a DSN, or "throwaway".
  // For the kind "command" only.
  std::map<std::string, Command> relations;
  Command snapshot;
  Command restore;
  Command discard;
  std::vector<std::string> paths;  // Spelt as locations are. If given, it is these files, and has no snapshots.
  ServerOptions server;            // For a database server. A DSN as its location is short for a copy with rows.

  bool operator==(const TargetSpec&) const = default;
};

// As opposed to in a server.
bool is_on_disk(const TargetSpec& target);
// The location of a target that is on disk, or the `paths` of one that commands read.
std::vector<std::string> disk_paths(const TargetSpec& target);

// Its location is an s3:// URL, which always means a throwaway server.
bool is_in_a_bucket(const TargetSpec& target);

// Read by the pipeline, filled by `deliver`, reset with the rest, and never compared.
struct SourceSpec {
  std::string name;
  std::string kind;      // The name of a kind of server.
  Command command;       // For http: it serves on {port}.
  std::string location;  // As a target's, or an s3:// URL.
  ServerOptions server;

  // The environment variable that holds the value of {source.NAME}.
  std::string variable() const;
};

// An input's files by their path below it. An input that is a single file has one entry, with an empty path.
using Files = std::map<std::string, std::string>;

struct BatchSpec {
  std::string id;
  std::string input;  // Normal; relative to the config's folder, or outside it (../x, /x); empty if there is none.
  std::optional<Instant> at;
  std::optional<Files> files;  // If set, this is the input, and nothing is read from that path.
  bool is_fixed = false;       // The pipeline reads this very path, so a generated batch must come there too.
};

// Where inputs appear that have no place of their own in the config's folder.
inline constexpr const char* kInputsFolder = ".rerunproof-inputs";

// Makes the batches' inputs from the rows of one file, or of some tables of one database.
struct CutSpec {
  std::string file;
  std::string by;                             // The file's column.
  std::map<std::string, std::string> tables;  // table: column
  std::string database;       // A file, a server target's label or a source's name. Empty: whichever has the tables.
  std::string database_kind;  // Set for a file.
  std::vector<std::string> load;  // Columns whose values follow the order of delivery.
  std::size_t into = 0;           // How many batches. With 0, their ids are the values at which they start.
  bool is_delivered = true;       // To where the rows were. Otherwise a command is given each batch as {input}.
};

// Tables of the targets that hold the results of earlier runs.
struct StartSpec {
  std::vector<std::string> drop;
  std::vector<std::string> empty;
};

struct RecordsSpec {
  std::vector<std::string> key;
  std::string version;    // Empty if not given.
  std::string partition;  // Empty if not given.
  std::vector<std::string> nullable;
  std::vector<std::string> tie_breakers;  // They order records with one `version`, in this order.
  // A record that has all these values, by column, says that its key is gone. "*" is any value but NULL.
  std::map<std::string, std::string> deleted;
  bool whole = false;  // Each batch holds every live record, so a key that it lacks is gone.
  std::string table;   // The relation or metric that should hold each live key once. Empty if not given.
  // A model of the pipeline supplies the awkward batches and says what is right, so nothing is inferred from samples.
  bool has_model = false;
  std::string of;  // The cut table, or the files below an input, that it describes. Empty: those that fit it best.
};

enum class Atomic { Together, PerTable, PerTarget };
enum class OnReuse { Either, Reject, Replace };
enum class OnLate { Apply, Reject };
enum class BatchOrder { Any, Arrival /* The result may depend on when the source was seen, as a snapshot's does. */ };

enum class Delivery { ExactlyOnce, AtLeastOnce, AtMostOnce };
inline const std::vector<std::string> kDeliveryNames = {"exactly-once", "at-least-once", "at-most-once"};

struct Promises {
  Atomic atomic = Atomic::Together;
  OnReuse on_reuse = OnReuse::Either;
  OnLate on_late = OnLate::Apply;
  std::optional<Duration> max_lateness;
  bool concurrent = false;
  bool durable = false;
  BatchOrder order = BatchOrder::Any;
  std::optional<Delivery> notices;  // Of what is under `side_effects`.
  bool live_source = false;         // The source changes while the pipeline reads it.
  // With BatchOrder::Arrival, the only relations that depend on it. Empty if any may.
  std::vector<std::string> by_arrival;
  bool commits_before_notice = false;  // Even where a notice is sent at least once.
};

// How far a column that differs from run to run can still be compared.
enum class Volatility {
  Clock,      // Only whether it is NULL.
  Surrogate,  // Any unique values. A column that refers to it is compared through the row that it points to.
};

// How large the samples are that checks take. A sweep covers every point at any depth but Quick.
enum class Depth { Full, Light, Quick, ByPace /* Light if runs are slow. */ };

// A validated config. Paths are normal, and have no trailing slash. They are relative to `folder`, but an entry of
// `scratch`, `side_effects` or `passthrough` that lies outside it is absolute.
struct Config {
  std::string file;    // As the user named it; empty for a command given on the command line.
  std::string folder;  // Absolute, with symbolic links resolved.
  std::string name;

  Command setup;
  Command deliver;
  Command extract;
  Command run;
  Command previous;  // The last release's `run`.
  Command rebuild;   // Builds everything anew.
  std::string raw;   // With placeholders.
  std::map<std::string, std::string> env;
  Duration timeout = std::chrono::seconds(60);
  std::vector<int> ok_exit = {0};
  bool network = false;
  std::vector<std::string> scratch;
  std::vector<std::string> passthrough;  // Written for real; never reset or struck.
  std::optional<Depth> depth;
  bool strict = false;  // A blind spot that is not accepted is doubt.

  std::vector<TargetSpec> targets;
  std::vector<SourceSpec> sources;
  std::vector<BatchSpec> batches;  // Never empty: with none given there is one, with no input.
  std::optional<CutSpec> cut;
  StartSpec start;
  std::string manifest;
  std::optional<RecordsSpec> records;
  std::vector<RecordsSpec> more_records;  // If it is a list, the entries after the first.
  std::map<std::string, std::string> metrics;
  std::map<std::string, std::string> expect;  // name: a query that must return no row
  std::string watermark;
  std::vector<std::string> side_effects;  // For each of `webhooks`, it has the file of notice_file_of().
  std::vector<std::string> webhooks;      // URLs.
  bool takes_any_post = false;            // As a notice. Only `init` sets it.
  Promises promises;

  // In the names of these four, * matches any text.
  std::map<std::string, std::string> ignore;       // relation or relation.column: why
  std::map<std::string, Volatility> volatiles;     // relation.column
  std::map<std::string, double> tolerance;         // relation.column: relative
  std::map<std::string, std::string> blind_spots;  // name: why it is harmless

  std::map<std::string, std::string> waive;  // check: why

  bool deliver_converts = false;   // `deliver` only turns the input into another form, so it comes before every run.
  Files (*seal)(Files) = nullptr;  // Adds the `manifest` to an input, once its data is settled.
  // The contract that scenarios/contract judges by. It also fixes the batches, `manifest`, `records` and the promises.
  std::optional<contract::Mapping> certify;
};

}  // namespace rerunproof
