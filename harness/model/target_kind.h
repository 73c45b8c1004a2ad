#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/config.h"

// What is known of each kind of target without opening one. No other code tests a kind's name.
namespace rerunproof {

struct TargetKind {
  // What its location names.
  enum class Storage {
    DatabaseFile,  // One file with tables in it. A symbolic link to it is followed, as its companions lie there.
    DataFiles,     // A file, folder or glob that holds one relation, which is named after the path.
    Server,        // A connection string. It may hold a password, and differs from one machine to the next.
    Commands,      // Nothing: the config gives commands that reach it.
  };

  // Bytes by which a file of this kind is recognised.
  struct Signature {
    std::size_t offset;
    std::string_view bytes;
  };

  std::string name;  // In a config, and before the colon on the command line.
  std::string noun;  // For messages.
  Storage storage;

  std::vector<std::string> companions;  // Suffixes of the files beside it that hold a part of its data.
  std::vector<std::string> transients;  // Suffixes of those that hold none.
  std::string marker_folder;            // A folder inside it, by which it is recognised.
  std::vector<std::string> extensions;  // In lower case, with the dot.
  std::vector<Signature> signatures;
  std::vector<std::string> schemes;  // Of the URIs that name one.
  std::string
      duckdb_for;  // The locations that only libduckdb can read, where * matches any text. Others may need it too.
  bool names_files_anywhere = false;  // Its metadata gives their paths, so they need not lie under its location.

  bool is_database_file() const { return storage == Storage::DatabaseFile; }
  bool is_named_by_path() const { return storage == Storage::DataFiles; }
  bool is_server() const { return storage == Storage::Server; }
  bool has_location() const { return storage != Storage::Commands; }
  bool has_secret_location() const { return is_server(); }
  bool is_on_disk() const { return is_database_file() || is_named_by_path(); }
};

const std::vector<TargetKind>& all_target_kinds();

// In alphabetical order.
std::vector<std::string> target_kind_names();

// Null if there is no such kind.
const TargetKind* find_target_kind(std::string_view name);

// Throws UsageError, which lists the kinds, if there is no such kind.
const TargetKind& kind_of(const TargetSpec& target);

// How much of a file's start the signatures cover.
inline constexpr std::size_t kSignatureBytes = 16;

// Null if no kind's files start so.
const TargetKind* kind_by_signature(std::string_view start);

enum class Demand { None, Possible, Certain };

// How surely any of a config's targets needs libduckdb.
Demand demand_for_duckdb(const Config& config);

// Whether any target or source is a server of that kind.
bool uses_server(const Config& config, std::string_view kind);

// Whether the pipeline reaches some target or source through a proxy of the harness's.
bool has_proxies(const Config& config);

inline constexpr std::string_view kS3Scheme = "s3://";

}  // namespace rerunproof
