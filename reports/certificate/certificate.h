#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/config.h"
#include "model/report.h"

namespace rerunproof {

enum class Level { None, ReplaySafe, CrashSafe, Hardened };

// none, replay-safe, crash-safe, hardened: in the order of the enum.
const std::vector<std::string>& level_names();
inline const std::string& name_of(Level level) { return level_names().at(static_cast<std::size_t>(level)); }
std::optional<Level> level_named(std::string_view name);

// What a run must reach for the top level; `certify` tries this many generated scenarios unless told otherwise.
inline constexpr unsigned kCertifyCases = 20;

struct ClauseResult {
  unsigned number = 0;
  std::string title;
  Level level = Level::None;  // The lowest that needs it.
  Status status = Status::Skipped;
  bool met = false;     // It passed, or what was skipped is for a database server to answer for.
  std::string note;     // Why it did not pass. No cell values.
  bool claimed = true;  // If not, it belongs to a capability that was neither tested nor needed.

  bool operator==(const ClauseResult&) const = default;
};

struct Grade {
  Level level = Level::None;
  std::vector<ClauseResult> clauses;
  std::vector<std::string> shortfalls;  // What stands between this level and the next.
};

// Applies docs/vendors/contract.md to the report of a config that has `certify`, run with `--cases`.
Grade grade(const Config& config, const Report& report, unsigned cases);

// The names of the capabilities that were claimed, or of those that were not.
std::vector<std::string> capabilities_in(const Grade& grade, bool claimed);

// Whether the capability was claimed, and each of its clauses met.
bool has_capability(const Grade& grade, const std::string& name);

// The largest of each kind that the publisher was shown to handle. Empty unless `model` got through every scenario.
std::map<std::string, std::uint64_t> sizes_reached(const contract::Mapping& mapping, const Report& report,
                                                   unsigned cases);

struct FileDigest {
  std::string name;
  std::string sha256;

  bool operator==(const FileDigest&) const = default;
};

struct Certificate {
  std::string name;
  std::vector<FileDigest> publisher;
  FileDigest config;
  FileDigest report;
  unsigned contract_version = 0;
  std::string harness_version;
  std::string issued;
  std::uint64_t seed = 0;
  unsigned cases = 0;
  std::vector<std::string> datasets;
  std::vector<std::string> targets;  // Their kinds.
  Grade grade;
  Coverage coverage;
  std::map<std::string, std::uint64_t> scenarios;  // By check.
  std::map<std::string, std::string> waivers;      // check: why
  std::map<std::string, std::string> ignored;      // relation or relation.column: why

  // The first certificates have none of these.
  bool binds_files_read = false;  // `publisher` holds every file of its folder that a run read or executed.
  bool is_delivered = false;
  std::string notices;                             // What was promised of them, if anything.
  std::map<std::string, std::string> columns;      // dataset: "id integer, name text(40)"
  std::map<std::string, std::uint64_t> sizes;      // As sizes_reached has them.
  std::map<std::string, std::string> blind_spots;  // name: reason
};

// All but the digests.
Certificate certificate_for(const Config& config, const Report& report, unsigned cases);

inline constexpr const char* kStatementType = "application/vnd.in-toto+json";

// An in-toto statement, whose subjects are the publisher's files.
std::string render_statement(const Certificate& certificate);

// Throws UsageError with the cause if the text is another kind of statement, or one of a newer version.
Certificate parse_statement(const std::string& text);

}  // namespace rerunproof
