#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// The terms of docs/vendors/contract.md, and how a vendor maps its publisher onto them.
namespace rerunproof::contract {

inline constexpr unsigned kNewestVersion = 2;
inline constexpr unsigned kManifestVersion = 1;
inline constexpr const char* kManifest = "manifest.json";
inline constexpr const char* kBatchColumn = "batch_id";

enum class Type { Integer, Text, Date, Instant, Decimal, Float, Boolean };

struct Column {
  std::string name;
  Type type = Type::Text;
  bool nullable = false;
  unsigned size = 0;         // An integer's bits, a text's characters or a decimal's digits. 0: the type's own limit.
  unsigned scale = 0;        // The digits after the point, of a decimal or of an instant's seconds.
  bool has_offsets = false;  // Otherwise an instant is in UTC, with all of its digits, and so sorts as text.
};

// As a config of version 2 spells it: "nullable decimal(12,2)".
std::string type_name(const Column& column);

struct Dataset {
  std::string name;
  std::vector<Column> columns;
  std::vector<std::string> key;
  std::string version;
  std::string partition;  // Empty if it has none.
  // The relations, stored or metrics, in which the publisher shows this dataset.
  std::string facts;
  std::string history;  // Empty if that capability is not claimed.

  bool is_key(const std::string& column) const;
  std::size_t index_of(const std::string& column) const;  // columns.size() if there is none.
};

// With no relations yet.
std::vector<Dataset> built_in_datasets(unsigned version = 1);

// What a publisher may claim or not under version 2. Version 1 demands them all.
enum class Capability { Manifest, Ledger, IdReuse, History, Watermark };

// In the order of the enum.
const std::vector<std::string>& capability_names();
const std::string& name_of(Capability capability);

enum class Outcome { Published, AlreadyPublished, Invalid, Conflict };

// As the contract spells it: ALREADY_PUBLISHED.
std::string name_of(Outcome outcome);

// How a publisher says that it had an outcome. What is empty is not looked at.
struct Signal {
  std::vector<int> statuses;
  std::string word;  // Somewhere in the output, and not as part of a longer word.

  bool operator==(const Signal&) const = default;
};

// The `certify` key of a config.
struct Mapping {
  std::vector<Dataset> datasets;
  std::string ledger;                 // A relation with a row for each published batch.
  std::map<Outcome, Signal> signals;  // With none for Published, that is any other success.
  std::vector<std::string> files;     // The publisher's files and folders, relative to the config.
  std::vector<std::string> programs;  // Its programs on PATH.
  unsigned version = 1;
  std::set<Capability> unclaimed;
  bool is_delivered = false;  // The publisher reads what `deliver` makes of an attempt.

  bool claims(Capability capability) const { return !unclaimed.contains(capability); }
};

// Nothing if the run gave no signal, or signals that contradict each other.
std::optional<Outcome> outcome_of(const Mapping& mapping, bool succeeded, int status, const std::string& output);

// Whether `word` occurs with no letter, digit or underscore on either side.
bool has_word(const std::string& text, const std::string& word);

// Where an attempt appears in the workspace.
std::string attempt_folder(const std::string& batch, unsigned attempt);

}  // namespace rerunproof::contract
