#include "setup/table_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/mismatch.h"
#include "scenarios/records/answer/keyed_table.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/stories.h"
#include "setup/records_guess.h"
#include "setup/source_tables.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;

std::vector<KnownKey> known_keys(const CachedOracle& oracle, const Survey& survey) {
  std::vector<KnownKey> keys;
  for (const DbtRelation& relation : survey.dbt.value_or(DbtManifest()).relations) {
    if (!relation.unique_key.empty()) keys.push_back({relation.unique_key, "dbt's unique_key for " + relation.name});
  }
  const State& state = *oracle.clean_run().last_state();
  for (const auto& [name, relation] : state.relations) {
    if (Names key = oracle.key_of(state, name); !key.empty()) keys.push_back({key, "the table " + name});
  }
  return keys;
}

// What a filter may go by: a status, or whether a value is missing, a positive number, another number or text.
std::set<std::pair<std::size_t, std::string>> traits_of(const std::vector<records::RecordValue>& values,
                                                        const records::Profile& profile) {
  std::set<std::pair<std::size_t, std::string>> traits;
  for (std::size_t column = 0; column < values.size(); ++column) {
    const std::string text(trim(values[column].text));
    const bool is_a_status =
        records::has_word(profile.columns[column].name,
                          {"status", "state", "type", "kind", "level", "page", "is", "test", "active", "valid"});
    const bool is_number = text.find_first_not_of("0123456789.,-+") == std::string::npos;
    const bool is_positive = !text.starts_with('-') && text.find_first_of("123456789") != std::string::npos;
    traits.emplace(column, values[column].is_null() ? ""
                           : is_a_status            ? text
                           : !is_number             ? (text.find('@') == std::string::npos ? "text" : "address")
                           : is_positive            ? "positive"
                                                    : "not positive");
  }
  return traits;
}

// How a relation holds the samples' live keys after the clean run.
struct KeyHolder {
  std::string name;
  std::uint64_t keys = 0;
  std::uint64_t missing = 0;
  bool is_filtered = false;         // Each missing record has some trait that none of the others has.
  bool keeps_every_record = false;  // And so has some key more than once, as a log does.
};

KeyHolder holder_of(const std::string& name, const History& history, const Oracle& oracle) {
  const std::shared_ptr<const records::Profile> profile = records::profile_of(oracle);
  records::Answer answer(*profile);
  answer.add_published(history, history.results.size() - 1, oracle);
  const records::KeyedTable table = records::read_keyed_table(*history.last_state(), {name}, oracle);
  const records::LiveRows live(*profile, table);
  KeyHolder holder{name};
  std::set<std::pair<std::size_t, std::string>> of_kept;
  std::set<decltype(of_kept)> of_missing;
  bool has_doubles = false, drops_a_record = false;
  for (const auto& [plain, key] : answer.keys()) {
    if (key.fate != records::KeyAnswer::Fate::Live) continue;
    const std::size_t rows = live.of(table, plain, key).size();
    std::set<std::pair<std::size_t, decltype(records::SentRecord::version)>> distinct;
    for (const records::SentRecord& record : key.sent) {
      if (!record.is_delete) distinct.emplace(record.version.empty() ? record.batch : 0, record.version);
    }
    ++holder.keys;
    holder.missing += rows == 0 ? 1 : 0;
    auto traits = traits_of(*key.winner().values, *profile);
    rows == 0 ? void(of_missing.insert(traits)) : of_kept.merge(traits);
    has_doubles = has_doubles || rows > 1;
    drops_a_record = drops_a_record || rows < distinct.size();
  }
  holder.is_filtered = holder.missing > 0 && std::ranges::none_of(of_missing, [&](const auto& traits) {
                         return std::ranges::includes(of_kept, traits);
                       });
  // Many events of one key, with nothing to order them, are no record of that key that must be kept.
  const bool are_events =
      !profile->version && profile->samples.records.size() > 3 * profile->batches.size() * holder.keys;
  holder.is_filtered = holder.is_filtered || (holder.missing > 0 && are_events);
  // Where no sample is an update, only its name or its key shows a log.
  const bool is_named_so = records::has_word(name, {"history", "log", "audit", "versions", "changes", "changelog"});
  holder.keeps_every_record =
      !drops_a_record && (has_doubles || (is_named_so && !records::looks_like_history(table.columns)));
  return holder;
}

// Of those that are as complete, the one that gave the key, and then one that is not named like a stage on the way.
std::optional<KeyHolder> best_holder(const RecordsGuess& guess, const Oracle& oracle) {
  const State& clean = *oracle.clean_run().last_state();
  Names names = records::key_places_of(oracle)->relations_in(clean, clean);
  std::erase_if(names, [&](const std::string& name) { return is_a_cut_table(name, oracle.config()); });
  std::vector<KeyHolder> holders;
  for (const std::string& name : names) holders.push_back(holder_of(name, oracle.clean_run(), oracle));
  // One that has rows but none of the keys spells them another way.
  std::erase_if(holders, [](const KeyHolder& holder) { return holder.missing > 0 && holder.missing == holder.keys; });
  const std::string& basis = guess.notes.front();
  if (holders.empty()) return std::nullopt;
  return std::ranges::min(holders, {}, [&](const KeyHolder& holder) {
    const bool is_a_stage =
        records::has_word(holder.name, {"raw", "stg", "stage", "staging", "src", "source", "tmp", "temp", "landing"});
    const bool gave_the_key = basis.ends_with(" " + holder.name + ".") || basis.ends_with("." + holder.name + ".");
    return std::tuple(holder.missing, holder.keeps_every_record, is_a_stage, !gave_the_key);
  });
}

// Whether each sample has at least half of the keys of the one before.
bool samples_overlap(const records::Profile& profile) {
  std::vector<std::set<Digest>> keys(profile.batches.size());
  for (const records::SampleRecord& record : profile.samples.records)
    keys[record.batch].insert(profile.key_of(record.values));
  const auto loses_most = [](const std::set<Digest>& one, const std::set<Digest>& next) {
    const auto kept = std::ranges::count_if(one, [&](const Digest& key) { return next.contains(key); });
    return kept * 2 <= std::ssize(one);
  };
  return keys.size() > 1 && std::adjacent_find(keys.begin(), keys.end(), loses_most) == keys.end();
}

// Sends a batch that, by the config, says that one old key is gone, and looks whether the best table drops just that.
bool drops_a_key(const RecordsGuess& guess, const Oracle& oracle) {
  const std::shared_ptr<const records::Profile> profile = records::profile_of(oracle);
  const std::optional<KeyHolder> holder = best_holder(guess, oracle);
  if (!holder || holder->missing > 0 || !records::applies(*profile, records::Feature::Deletes)) return false;
  records::DraftBatch batch = records::ordinary_batch(*profile, 1, 2);
  batch.records.front().subject.origin = records::Subject::Origin::Sampled;
  batch.records.front().change = records::DraftRecord::Change::Delete;
  const auto history = oracle.clean(records::after_samples(oracle.config(), {records::batch_of(*profile, batch)}));
  if (!history->succeeded() || history->last_state()->unreadable) return false;
  records::Answer answer(*profile);
  answer.add_published(*history, history->results.size() - 1, oracle);
  const records::KeyedTable table = records::read_keyed_table(*history->last_state(), {holder->name}, oracle);
  const records::LiveRows live(*profile, table);
  return std::ranges::all_of(answer.keys(), [&](const auto& entry) {
    return live.of(table, entry.first, entry.second).empty() == (entry.second.fate == records::KeyAnswer::Fate::Gone);
  });
}

void guess_deletes(RecordsGuess& guess, RecordsSpec& spec, const Oracle& oracle) {
  Names& notes = guess.notes;
  if (!guess.unseen_marker.empty()) {
    spec.deleted = guess.unseen_marker;
    if (!drops_a_key(guess, oracle)) {
      const auto& [column, value] = *guess.unseen_marker.begin();
      notes.push_back(fmt::format("No sample is a delete. If the source sends them, add deleted: {{{}: {}}}.",
                                  yaml_scalar(column), yaml_scalar(value)));
      spec.deleted.clear();
    }
  }
  if (!spec.deleted.empty() || !samples_overlap(*records::profile_of(oracle))) return;
  spec.whole = true;
  try {
    spec.whole = drops_a_key(guess, oracle);
  } catch (const records::CannotGenerate&) {
    spec.whole = false;
  }
  notes.emplace_back(spec.whole
                         ? "whole: each sample repeats the one before, and the pipeline drops a key that a batch lacks."
                         : "Each sample has most keys of the one before. If a key that a batch lacks should be gone, "
                           "add whole: true.");
}

enum class Uptake { Refuses, Ignores, Adds, Replaces };

// What the pipeline makes of the plainest generated batch, after the samples.
Uptake uptake_of(const std::optional<KeyHolder>& holder, const Oracle& oracle) {
  const std::shared_ptr<const records::Profile> profile = records::profile_of(oracle);
  const Batch batch = records::batch_of(*profile, records::ordinary_batch(*profile, 1, 2));
  const auto history = oracle.clean(records::after_samples(oracle.config(), {batch}));
  if (!history->fired() || !history->succeeded() || history->last_state()->unreadable) return Uptake::Refuses;
  if (same_state(*history->last_state(), *oracle.clean_run().last_state())) return Uptake::Ignores;
  if (profile->batches.size() > 1) return Uptake::Adds;
  if (holder)
    return holder_of(holder->name, *history, oracle).missing >= holder->keys ? Uptake::Replaces : Uptake::Adds;
  const auto alone = oracle.clean({batch});
  return alone->succeeded() && same_state(*alone->last_state(), *history->last_state()) ? Uptake::Replaces
                                                                                        : Uptake::Adds;
}

// `spec` is the oracle's own. False if the pipeline does not take generated records of this kind.
bool guess_table(RecordsGuess& guess, RecordsSpec& spec, const Oracle& oracle) {
  Names& notes = guess.notes;
  guess_deletes(guess, spec, oracle);
  const std::optional<KeyHolder> holder = best_holder(guess, oracle);
  const Uptake uptake = uptake_of(holder, oracle);
  if (uptake == Uptake::Replaces) {
    spec.whole = true;
    notes.emplace_back("whole: the pipeline drops the keys that a batch lacks. Remove it if they should stay.");
  }
  const std::string lack =
      holder ? fmt::format("{} lacks {} of {}", holder->name, holder->missing, count_of(holder->keys, "key")) : "";
  if (!holder) {
    notes.emplace_back(
        "The input's keys are in no table, so nothing checks that every record arrives. If a query gives them, make it "
        "a metric and name that as table.");
  } else if (holder->is_filtered) {
    notes.push_back(fmt::format("{}, whose records look left out on purpose. If they are not, add table: {}.", lack,
                                yaml_scalar(holder->name)));
  } else if (holder->missing > 0) {
    spec.table = holder->name;
    notes.push_back(lack + " even after a clean run, so `completeness` will fail. Remove `table` if that is meant.");
  } else if (holder->keeps_every_record) {
    notes.push_back(fmt::format(
        "{} keeps every record of a key. To check the current rows, select them in a metric and name that as table.",
        holder->name));
  } else if (uptake != Uptake::Ignores) {
    spec.table = holder->name;
    notes.push_back(fmt::format(
        "table: {} should hold each live key once. Remove it if records are left out on purpose.", holder->name));
  }
  if (uptake == Uptake::Adds || uptake == Uptake::Replaces) return true;
  notes.push_back(fmt::format("The pipeline {} a generated batch, so only the samples test these records.",
                              uptake == Uptake::Refuses ? "failed on" : "ignored"));
  return false;
}

}  // namespace

void add_records(Draft& draft, Config& config, const CachedOracle& oracle, const Survey& survey) {
  const std::vector<KnownKey> keys = known_keys(oracle, survey);
  std::vector<RecordsSpec> entries;
  Names& notes = draft.notes["records"];
  // Days that share one file are told apart by the command, which a generated batch cannot steer.
  const bool share_an_input = config.batches.size() > 1 && config.batches[0].input == config.batches[1].input;
  const auto noting_failure = [&](const auto& work) {
    try {
      work();
    } catch (const records::CannotGenerate& error) {
      notes.push_back(fmt::format("No guess could be made: {}.", error.what()));
    } catch (const UsageError& error) {
      notes.push_back(fmt::format("No guess could be made: {}.", error.what()));
    }
  };
  Names kinds;
  if (!share_an_input) noting_failure([&] { kinds = kinds_of_records(oracle, survey.inputs); });
  for (const std::string& of : kinds) {
    noting_failure([&] {
      RecordsGuess guess = guess_records(config, oracle, of, keys);
      const bool is_taken = guess_table(guess, *config.records, oracle);
      if (is_taken || entries.empty()) entries.push_back(*config.records);
      for (const std::string& note : guess.notes) notes.push_back(kinds.size() > 1 ? of + ": " + note : note);
    });
  }
  config.records.reset();
  if (entries.empty()) return;
  config.records = draft.config.records = entries.front();
  draft.config.more_records.assign(entries.begin() + 1, entries.end());
}

}  // namespace rerunproof
