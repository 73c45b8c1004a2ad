#include "setup/table_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "model/text.h"
#include "scenarios/mismatch.h"
#include "scenarios/records/answer/keyed_table.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/stories.h"

namespace rerunproof {
namespace {

// How a relation holds the samples' live keys after the clean run.
struct KeyHolder {
  std::string name;
  std::uint64_t keys = 0;
  std::uint64_t missing = 0;
  bool keeps_every_record = false;  // And so has some key more than once, as a log does.
};

KeyHolder holder_of(const std::string& name, const records::Answer& answer, const Oracle& oracle) {
  const records::KeyedTable table = records::read_keyed_table(*oracle.clean_run().last_state(), {name}, oracle);
  const records::LiveRows live(*records::profile_of(oracle), table);
  KeyHolder holder{name};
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
    has_doubles = has_doubles || rows > 1;
    drops_a_record = drops_a_record || rows < distinct.size();
  }
  // Where no sample is an update, only its name or its key shows a log.
  const bool is_named_so = records::has_word(name, {"history", "log", "audit", "versions", "changes", "changelog"});
  holder.keeps_every_record =
      !drops_a_record && (has_doubles || (is_named_so && !records::looks_like_history(table.columns)));
  return holder;
}

// Of those that are as complete, the one that gave the key, and then one that is not named like a stage on the way.
std::optional<KeyHolder> best_holder(const RecordsGuess& guess, const Oracle& oracle) {
  const State& clean = *oracle.clean_run().last_state();
  const std::shared_ptr<const records::Profile> profile = records::profile_of(oracle);
  records::Answer answer(*profile);
  answer.add_published(oracle.clean_run(), oracle.clean_run().results.size() - 1, oracle);
  std::vector<KeyHolder> holders;
  for (const std::string& name : records::key_places_of(oracle)->relations_in(clean, clean))
    holders.push_back(holder_of(name, answer, oracle));
  if (holders.empty()) return std::nullopt;
  return std::ranges::min(holders, {}, [&](const KeyHolder& holder) {
    const bool is_a_stage =
        records::has_word(holder.name, {"raw", "stg", "stage", "staging", "src", "source", "tmp", "temp", "landing"});
    const bool gave_the_key = guess.basis.ends_with(" " + holder.name) || guess.basis.ends_with("." + holder.name);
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

void guess_deletes(std::vector<std::string>& notes, RecordsSpec& spec, const RecordsGuess& guess,
                   const Oracle& oracle) {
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

}  // namespace

void guess_table(Draft& draft, Config& config, const RecordsGuess& guess, const Oracle& oracle) {
  std::vector<std::string>& notes = draft.notes["records"];
  RecordsSpec& spec = *config.records;
  guess_deletes(notes, spec, guess, oracle);
  const std::optional<KeyHolder> holder = best_holder(guess, oracle);
  if (!holder) {
    notes.emplace_back(
        "The input's keys are in no table, so nothing checks that every record arrives. If a query gives them, make it "
        "a metric and name that as table.");
  } else if (holder->missing > 0) {
    notes.push_back(
        fmt::format("Some input keys are in no table: the closest, {}, lacks {} of {}. If it should have them all, "
                    "rows are being lost: add table: {}.",
                    holder->name, holder->missing, count_of(holder->keys, "key"), yaml_scalar(holder->name)));
  } else if (holder->keeps_every_record) {
    notes.push_back(fmt::format(
        "{} keeps every record of a key. To check the current rows, select them in a metric and name that as table.",
        holder->name));
  } else {
    spec.table = holder->name;
    notes.push_back(fmt::format(
        "table: {} should hold each live key once. Remove it if records are left out on purpose.", holder->name));
  }
  draft.config.records = spec;
}

void guess_order(Draft& draft, const Survey& survey, const Oracle& oracle) {
  std::string sign;
  const std::optional<RecordsSpec>& spec = draft.config.records;
  if (spec && spec->whole) sign = "Each batch replaces the one before";
  for (const auto& [name, relation] : oracle.clean_run().last_state()->relations) {
    std::vector<std::string> own = relation.columns;
    if (spec)
      std::erase_if(own, [profile = records::profile_of(oracle)](const std::string& column) {
        return records::find_column(profile->samples.columns, column).has_value();
      });
    if (records::looks_like_history(own)) sign = name + " keeps a history of what it has seen";
  }
  for (const DbtRelation& relation : survey.dbt.value_or(DbtManifest()).relations) {
    if (relation.materialized == "snapshot") sign = relation.name + " is a dbt snapshot";
  }
  if (sign.empty()) return;
  Scenario swapped = oracle.clean_run().scenario;
  if (swapped.steps.size() > 1) {
    std::reverse(swapped.steps.begin(), swapped.steps.end());
    const auto history = oracle.history_of(swapped);
    if (history->succeeded() && same_state(*history->last_state(), *oracle.clean_run().last_state())) return;
  }
  draft.config.promises.order = BatchOrder::Arrival;
  draft.notes["promises"].push_back(
      sign + ", so batches are only sent in order. Remove `order` if any order must give the same rows.");
}

}  // namespace rerunproof
