#include "setup/records_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <regex>
#include <set>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/cut/scale.h"
#include "scenarios/records/learn/markers.h"
#include "scenarios/records/learn/profile.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;
using records::Profile;
using records::SampleRecord;

constexpr std::size_t kMostKindsOfRecords = 8;

std::shared_ptr<const Profile> profile_with(const RecordsSpec& spec, Config& config, const Oracle& oracle) {
  config.records = spec;
  return records::profile_of(oracle);
}

// Before the key is known, the first column tells records from totals and notes.
std::shared_ptr<const Profile> first_profile(const std::string& of, Config& config, const Oracle& oracle) {
  config.records = {.of = of};
  const records::Samples samples = records::read_samples(oracle);
  const auto is_mostly_given = [&](std::size_t column) {
    const auto has_it = [&](const SampleRecord& record) { return !record.values[column].is_null(); };
    return std::ranges::count_if(samples.records, has_it) * 2 > std::ssize(samples.records);
  };
  for (std::size_t column = 0; column < samples.columns.size(); ++column) {
    if (!trim(samples.columns[column]).empty() && is_mostly_given(column))
      return profile_with({.key = {samples.columns[column]}, .of = of}, config, oracle);
  }
  throw records::CannotGenerate(samples.file_names.front() + " has no header");
}

bool is_always_given(const Profile& profile, std::size_t column) {
  return std::ranges::all_of(profile.samples.records, [&](const SampleRecord& record) {
    return !record.values[column].is_null() || profile.is_delete(record.values);
  });
}

records::Scale scale_of(const Profile& profile, std::size_t column) {
  std::vector<records::Record> values;
  for (const SampleRecord& record : profile.samples.records) values.push_back({{record.values[column]}});
  return {values, 0};
}

bool is_a_load_column(const std::string& name, const Config& config) {
  return config.cut && records::find_column(config.cut->load, name);
}

// A position in a log: named so, a whole number, and growing with the version, which the number of a line in an order
// does not.
std::optional<std::size_t> tie_breaker_of(const Profile& profile, std::size_t version) {
  const records::Scale scale = scale_of(profile, version);
  for (std::size_t column = 0; column < profile.columns.size(); ++column) {
    const bool is_named_so =
        records::has_word(profile.columns[column].name, {"lsn", "scn", "seq", "seqno", "sequence", "offset", "pos"});
    if (column == version || !is_named_so) continue;
    std::map<std::int64_t, std::optional<records::Scale::Place>> versions;
    const auto is_new = [&](const SampleRecord& record) {
      const std::string& text = record.values[column].text;
      return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos &&
             versions.emplace(*records::last_number(text), scale.place_of(record.values[version])).second;
    };
    const auto version_in = [](const auto& entry) { return entry.second; };
    if (std::ranges::all_of(profile.samples.records, is_new) && std::ranges::is_sorted(versions, {}, version_in))
      return column;
  }
  return std::nullopt;
}

// The first that is named like one and that the generator can order. One that every record has comes before one that is
// NULL until a record first changes.
void add_version(RecordsGuess& guess, const Profile& profile, Config& config, const Oracle& oracle) {
  std::set<std::size_t> seen;
  for (const bool may_be_null : {false, true}) {
    for (const std::string word : {"updated", "modified", "changed", "version", "revision", "lsn"}) {
      for (std::size_t column = 0; column < profile.columns.size(); ++column) {
        const std::string& name = profile.columns[column].name;
        const bool is_named_so = lower_case(name).find(word) != std::string::npos && !records::has_word(name, {"by"});
        if (!is_named_so || is_a_load_column(name, config) || !(may_be_null || is_always_given(profile, column)) ||
            !seen.insert(column).second)
          continue;
        try {
          profile_with({.key = config.records->key, .version = name, .nullable = {name}, .of = guess.spec.of}, config,
                       oracle);
          guess.spec.version = name;
          if (const auto next = tie_breaker_of(profile, column))
            guess.spec.tie_breakers = {profile.columns[*next].name};
          return;
        } catch (const std::runtime_error& error) {
          guess.notes.push_back(fmt::format("{} is not taken as the version: {}.", name, error.what()));
        }
      }
    }
  }
}

// The share of records that a column tells apart, with their version. A record that comes again unchanged counts once,
// and in full extracts, which are made of such, a key need only be unique in its batch.
double distinct_share(const Profile& profile, std::size_t column, const RecordsSpec& spec) {
  std::map<Digest, const SampleRecord*> distinct;
  bool are_extracts = false;
  for (const SampleRecord& record : profile.samples.records) {
    if (record.values[column].is_null()) return 0;
    DigestBuilder digest;
    for (const records::RecordValue& value : record.values)
      digest.add(value.text == profile.batches[record.batch].id && !spec.partition.empty() ? "" : value.text);
    are_extracts |= distinct.try_emplace(digest.finish(), &record).first->second->batch != record.batch;
  }
  const auto order = records::find_column(profile.samples.columns,
                                          spec.tie_breakers.empty() ? spec.version : spec.tie_breakers.front());
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [digest, record] : distinct) {
    seen.emplace(record->values[column].text, are_extracts                     ? std::to_string(record->batch)
                                              : order && !spec.version.empty() ? record->values[*order].text
                                                                               : "");
  }
  return static_cast<double>(seen.size()) / static_cast<double>(distinct.size());
}

std::optional<KnownKey> key_of_records(const Profile& profile, const RecordsSpec& spec,
                                       const std::vector<KnownKey>& known, const Config& config) {
  const Names& columns = profile.samples.columns;
  std::vector<KnownKey> declared, named, first;
  for (KnownKey key : known) {
    const auto respell = [&](std::string& name) {
      const std::optional<std::size_t> column = records::find_column(columns, name);
      if (column) name = columns[*column];
      return column && !is_a_load_column(name, config);
    };
    if (std::ranges::all_of(key.columns, respell)) declared.push_back(key);
  }
  for (const records::ColumnProfile& column : profile.columns) {
    const Names words = records::words_in_name(column.name);
    if (is_a_load_column(column.name, config)) continue;
    if (!words.empty() && records::has_word(words.back(), {"id", "uuid", "guid"}))
      named.push_back({{column.name}, "a guess: it is named like an id, and tells the samples' records apart"});
    if (column.in_key && !column.time && !column.highest.is_null() && profile.samples.records.size() > 1)
      first.push_back({{column.name}, "a guess: it is the first column, and is unique in the samples"});
  }
  // Of an order's own key and its customer's, the order's is the one that tells its records apart.
  for (const auto& [keys, least] :
       {std::pair(&declared, 1.0), {&declared, 0.6}, {&named, 1.0}, {&declared, 0.0}, {&first, 1.0}}) {
    for (const KnownKey& key : *keys) {
      if (key.columns.size() > 1 ||
          distinct_share(profile, *records::find_column(columns, key.columns[0]), spec) >= least)
        return key;
    }
  }
  return std::nullopt;
}

void add_marker(RecordsGuess& guess, const Profile& profile) {
  const auto marker = records::guess_marker(profile.samples.columns, [&](std::size_t column) {
    std::set<std::string> values;
    for (const SampleRecord& record : profile.samples.records) {
      if (!record.values[column].is_null()) values.insert(record.values[column].text);
    }
    return values;
  });
  if (!marker || std::ranges::count(guess.spec.key, profile.columns[marker->column].name) > 0) return;
  (marker->is_seen ? guess.spec.deleted : guess.unseen_marker)[profile.columns[marker->column].name] = marker->value;
}

}  // namespace

Names kinds_of_records(const Oracle& oracle, const Names& inputs) {
  const Config& config = oracle.config();
  const BatchSpec& batch = config.batches.back();
  std::map<std::string, std::size_t> sizes;
  if (batch.input.empty()) return {};
  if (config.cut) {
    Names tables;
    for (const auto& [table, column] : config.cut->tables) tables.push_back(table);
    return tables.empty() ? Names{""} : tables;
  }
  static const std::regex number("[0-9]([-_.:0-9]*[0-9])?");
  for (const auto& [below, content] : oracle.sample_files(batch.id, records::max_sample_bytes)) {
    const bool is_unread =
        batch.is_fixed && !below.empty() && std::ranges::count(inputs, batch.input + "/" + below) == 0;
    const bool is_hidden = below.starts_with('.') || below.starts_with('_');
    if (below.empty() || (below != config.manifest && !is_unread && !is_hidden))
      sizes[std::regex_replace(below, number, "*")] += content.size();
  }
  Names kinds;
  for (const auto& [kind, size] : sizes) kinds.push_back(kind);
  std::ranges::stable_sort(kinds, std::greater(), [&](const std::string& kind) { return sizes[kind]; });
  kinds.resize(std::min(kinds.size(), kMostKindsOfRecords));
  return kinds;
}

RecordsGuess guess_records(Config& config, const Oracle& oracle, const std::string& of,
                           const std::vector<KnownKey>& keys) {
  const std::shared_ptr<const Profile> profile = first_profile(of, config, oracle);
  RecordsGuess guess{{.of = of}};
  RecordsSpec& spec = guess.spec;
  add_version(guess, *profile, config, oracle);
  // An id that init or `cut` made up means nothing.
  const bool has_own_ids = !config.cut && !config.batches.front().is_fixed;
  for (const records::ColumnProfile& column : profile->columns) {
    if (has_own_ids && spec.partition.empty() && column.holds_id && column.name != spec.version)
      spec.partition = column.name;
  }
  const std::optional<KnownKey> key = key_of_records(*profile, spec, keys, config);
  if (!key) {
    throw records::CannotGenerate(fmt::format("no column of {} is seen to be a key; name the columns that are",
                                              of.empty() ? profile->samples.file_names.front() : of));
  }
  spec.key = key->columns;
  guess.notes.insert(guess.notes.begin(), fmt::format("The key comes from {}.", key->source));
  const auto is_in_key = [&](const std::string& name) { return std::ranges::count(spec.key, name) > 0; };
  if (is_in_key(spec.version)) spec.version.clear();
  if (spec.version.empty() || std::ranges::any_of(spec.tie_breakers, is_in_key)) spec.tie_breakers.clear();
  add_marker(guess, *profile);
  for (std::size_t column = 0; column < profile->columns.size(); ++column) {
    const std::string& name = profile->columns[column].name;
    if (!trim(name).empty() && !is_always_given(*profile, column) && !spec.deleted.contains(name))
      spec.nullable.push_back(name);
  }
  profile_with(spec, config, oracle);
  return guess;
}

std::optional<CutSpec> cut_of_sample(Config& config, const Oracle& oracle) try {
  const std::optional<RecordsSpec> spec = config.records;
  const std::shared_ptr<const Profile> profile = first_profile("", config, oracle);
  config.records = spec;
  Names columns = spec && !spec->version.empty() ? Names{spec->version} : Names();
  for (const records::ColumnProfile& column : profile->columns) {
    if (column.time) columns.push_back(column.name);
  }
  if (spec) columns.push_back(spec->key.front());
  for (const std::string& name : columns) {
    std::set<std::string> values;
    const std::size_t column = *records::find_column(profile->samples.columns, name);
    for (const SampleRecord& record : profile->samples.records) values.insert(record.values[column].text);
    if (values.size() > 1 && is_always_given(*profile, column))
      return CutSpec{.file = config.batches.front().input, .by = name, .into = values.size() == 2 ? 2U : 3U};
  }
  return std::nullopt;
} catch (const records::CannotGenerate&) {
  return std::nullopt;
} catch (const UsageError&) {
  return std::nullopt;  // The guess at `records` has told of it.
}

}  // namespace rerunproof
