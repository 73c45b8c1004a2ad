#include "scenarios/records/answer/key_places.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "model/text.h"
#include "scenarios/records/answer/answer.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t kCandidatesForOnePart = 3;
constexpr std::size_t kMostCandidateKeys = 81;
constexpr int kUnusualSerials[] = {37, 59};

// Relations with the same columns, which are read as one.
struct RelationGroup {
  Names columns;
  Names relations;
  bool is_the_table = false;
};

std::vector<RelationGroup> groups_to_search(const State& state, const RecordsSpec& spec) {
  const Names table = relations_named(spec.table, state);
  std::vector<RelationGroup> groups;
  for (const auto& [name, relation] : state.relations) {
    const bool is_the_table = std::ranges::count(table, name) > 0;
    if (relation.rows == 0 || (!is_the_table && (relation.is_metric || holds_columns(relation, spec.key)))) continue;
    auto group = std::ranges::find(groups, relation.columns, &RelationGroup::columns);
    if (group == groups.end()) group = groups.insert(group, {relation.columns});
    group->relations.push_back(name);
    group->is_the_table = group->is_the_table || is_the_table;
  }
  return groups;
}

// Looks for the samples' keys among the cells of a group.
class KeySearch {
 public:
  KeySearch(const Profile& profile, const Oracle& oracle)
      : profile_(profile), oracle_(oracle), parts_(profile.key.size()) {
    Answer answer(profile);
    answer.add_published(oracle.clean_run(), oracle.clean_run().results.size() - 1, oracle);
    for (const auto& entry : answer.keys()) {
      if (entry.second.fate != KeyAnswer::Fate::Live) continue;
      keys_.insert(entry.first);
      for (std::size_t part = 0; part < parts_.size(); ++part)
        parts_[part].insert(plain_form(column_of(part), (*entry.second.winner().values)[profile.key[part]]));
    }
  }

  // The lists of columns that hold enough of the keys, the likeliest first.
  std::vector<Names> candidates(const RelationGroup& group) const {
    const State& clean = *oracle_.clean_run().last_state();
    std::vector<Names> lists{{}};
    for (const Names& columns : columns_by_part(group, clean)) {
      std::vector<Names> longer;
      for (const Names& list : lists) {
        for (const std::string& column : columns) {
          if (std::ranges::count(list, column) > 0 || longer.size() == kMostCandidateKeys) continue;
          longer.emplace_back(list).push_back(column);
        }
      }
      lists = std::move(longer);
    }
    const std::vector<std::size_t> held = count_held(keys_, lists, group.relations, clean);
    std::multimap<std::size_t, Names, std::greater<>> ranked;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      if (is_enough(held[i], keys_.size(), group)) ranked.emplace(held[i], lists[i]);
    }
    std::vector<Names> best;
    for (const auto& entry : ranked) best.push_back(entry.second);
    return best;
  }

  // For each list of columns, how many of these keys it holds.
  std::vector<std::size_t> count_held(const std::set<std::string>& keys, const std::vector<Names>& lists,
                                      const Names& relations, const State& state) const {
    std::vector<std::set<const std::string*>> seen(lists.size());
    for (const std::string& name : lists.empty() ? Names() : relations) {
      oracle_.scan(state, name, [&](const Names& columns, const Row& row) {
        for (std::size_t i = 0; i < lists.size(); ++i) {
          const auto cells = places_of(lists[i], columns);
          const auto key = cells ? keys.find(plain_key(profile_, row, *cells)) : keys.end();
          if (key != keys.end()) seen[i].insert(&*key);
        }
      });
    }
    std::vector<std::size_t> counts;
    for (const auto& some : seen) counts.push_back(some.size());
    return counts;
  }

 private:
  const ColumnProfile& column_of(std::size_t part) const { return profile_.columns[profile_.key[part]]; }

  // The table that the config names may have lost most keys; any other relation must have half, to be taken for theirs.
  static bool is_enough(std::size_t held, std::size_t all, const RelationGroup& group) {
    return held > 0 && (group.is_the_table || held * 2 >= all);
  }

  std::vector<Names> columns_by_part(const RelationGroup& group, const State& state) const {
    const Relation& relation = relation_in(state, group.relations.front());
    std::vector<std::map<std::string, std::set<const std::string*>>> seen(parts_.size());
    for (const std::string& name : group.relations) {
      oracle_.scan(state, name, [&](const Names& columns, const Row& row) {
        for (std::size_t part = 0; part < parts_.size(); ++part) {
          for (std::size_t cell = 0; cell < row.size(); ++cell) {
            const auto value = parts_[part].find(plain_form(column_of(part), std::string_view(row[cell].text)));
            if (value != parts_[part].end() && !value->empty()) seen[part][columns[cell]].insert(&*value);
          }
        }
      });
    }
    std::vector<Names> found(parts_.size());
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      for (const auto& entry : seen[part]) {
        if (is_enough(entry.second.size(), parts_[part].size(), group) && holds_columns(relation, {entry.first}))
          found[part].push_back(entry.first);
      }
      std::ranges::stable_sort(found[part], std::greater(), [&](const std::string& column) {
        return std::pair(seen[part][column].size(), find_column({column}, column_of(part).name).has_value());
      });
      found[part].resize(std::min(found[part].size(), kCandidatesForOnePart));
    }
    return found;
  }

  const Profile& profile_;
  const Oracle& oracle_;
  std::set<std::string> keys_;
  std::vector<std::set<std::string>> parts_;  // The values of each column of the key.
};

DraftBatch unusual_keys(const Profile& profile) {
  DraftBatch batch = ordinary_batch(profile, 1, 2);
  for (std::size_t i = 0; i < batch.records.size(); ++i)
    batch.records[i].serial = batch.records[i].subject.serial = kUnusualSerials[i];
  return admissible(profile, {batch}).front();
}

// Of the candidates, the first that also holds the keys of the telling run.
std::optional<Names> confirmed_key(const std::vector<Names>& candidates, const RelationGroup& group,
                                   const KeySearch& search, const Profile& profile, const Oracle& oracle) {
  const std::shared_ptr<const History> run = telling_run(profile, oracle);
  if (!run) return candidates.front();
  const DraftBatch batch = unusual_keys(profile);
  std::set<std::string> keys;
  for (const DraftRecord& record : batch.records) keys.insert(plain_key(profile, values_of(profile, record, batch, 0)));
  Names relations;
  for (const auto& [name, relation] : run->last_state()->relations) {
    const bool is_new = !oracle.clean_run().last_state()->relations.contains(name);
    if (is_new ? relation.columns == group.columns : std::ranges::count(group.relations, name) > 0)
      relations.push_back(name);
  }
  const std::vector<std::size_t> held = search.count_held(keys, candidates, relations, *run->last_state());
  const auto best = std::ranges::max_element(held);
  if (*best < keys.size() && !group.is_the_table) return std::nullopt;
  return candidates[static_cast<std::size_t>(best - held.begin())];
}

Digest digest_of_clean_rows(const Oracle& oracle) {
  DigestBuilder digest;
  for (const auto& [name, relation] : oracle.clean_run().last_state()->relations)
    digest.add(name).add(join(relation.columns, "\n")).add(relation.rows).add(relation.digest);
  return digest.add(join(oracle.config().run.words, "\n")).finish();
}

}  // namespace

KeyPlaces::KeyPlaces(const Profile& profile, const Oracle& oracle) : key_(oracle.config().records->key) {
  const std::vector<RelationGroup> groups =
      groups_to_search(*oracle.clean_run().last_state(), *oracle.config().records);
  if (groups.empty()) return;
  const KeySearch search(profile, oracle);
  for (const RelationGroup& group : groups) {
    const std::vector<Names> candidates = search.candidates(group);
    if (candidates.empty()) continue;
    const auto has_its_name = [](const std::string& column, const std::string& name) {
      return find_column({column}, name).has_value();
    };
    if (candidates.size() == 1 && std::ranges::equal(candidates.front(), key_, has_its_name)) continue;
    if (std::optional<Names> key = confirmed_key(candidates, group, search, profile, oracle))
      renamings_.push_back({group.columns, std::move(*key)});
  }
}

std::optional<Names> KeyPlaces::key_in(const Relation& relation) const {
  for (const Renaming& renaming : renamings_) {
    if (relation.columns == renaming.columns) return renaming.key;
  }
  if (holds_columns(relation, key_)) {
    Names spelt;
    for (const std::string& name : key_) spelt.push_back(relation.columns[*find_column(relation.columns, name)]);
    return spelt;
  }
  // A relation may have gained columns since the clean run.
  for (const Renaming& renaming : renamings_) {
    if (std::ranges::includes(relation.columns, renaming.columns)) return renaming.key;
  }
  return std::nullopt;
}

Names KeyPlaces::relations_in(const State& one, const State& other) const {
  std::set<std::string> names;
  for (const State* state : {&one, &other}) {
    for (const auto& [name, relation] : state->relations) {
      if (!relation.is_metric && key_in(relation)) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

std::shared_ptr<const KeyPlaces> key_places_of(const Oracle& oracle) {
  static std::mutex mutex;
  // One for each entry of `records`.
  static std::map<std::string, std::tuple<std::shared_ptr<const Profile>, Digest, std::shared_ptr<const KeyPlaces>>>
      known;

  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const Digest rows = digest_of_clean_rows(oracle);
  const std::string& entry = oracle.config().records->of;
  if (const std::lock_guard lock(mutex); std::get<0>(known[entry]) == profile && std::get<1>(known[entry]) == rows)
    return std::get<2>(known[entry]);
  // Not under the lock, since it may wait for a run.
  const auto places = std::make_shared<const KeyPlaces>(*profile, oracle);
  const std::lock_guard lock(mutex);
  known[entry] = {profile, rows, places};
  return places;
}

std::optional<Unmet> needs_keyed_relation(const Oracle& oracle) {
  const State& clean = *oracle.clean_run().last_state();
  if (!key_places_of(oracle)->relations_in(clean, clean).empty()) return std::nullopt;
  return Unmet{"no relation holds the values of " + join(oracle.config().records->key, " and ")};
}

std::shared_ptr<const History> telling_run(const Profile& profile, const Oracle& oracle) {
  const DraftBatch plain = unusual_keys(profile);
  if (plain.records.empty()) return nullptr;
  DraftBatch updating = plain;
  DraftRecord update = plain.records.back();
  update.subject = {.origin = Subject::Origin::Sampled, .serial = 1, .born = update.version};
  update.variant = 1;
  ++update.serial;
  updating.records.push_back(update);
  for (const DraftBatch& batch : {admissible(profile, {updating}).front(), plain}) {
    auto history = oracle.clean(after_samples(oracle.config(), {batch_of(profile, batch)}));
    if (history->fired() && history->succeeded() && !history->last_state()->unreadable) return history;
  }
  return nullptr;
}

Names relations_named(const std::string& table, const State& state) {
  if (table.empty()) return {};
  if (state.relations.contains(table)) return {table};
  for (const std::string& pattern : {table, "*/" + table, "*." + table}) {
    Names found;
    for (const auto& entry : state.relations) {
      if (matches_wildcard(pattern, entry.first)) found.push_back(entry.first);
    }
    // A short name must not take in both the source's table and the target's.
    if (found.size() > 1 && table.find('*') == std::string::npos) return {};
    if (!found.empty()) return found;
  }
  return {};
}

std::optional<std::vector<std::size_t>> places_of(const Names& wanted, const Names& columns) {
  std::vector<std::size_t> places;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(columns, name);
    if (found == columns.end()) return std::nullopt;
    places.push_back(static_cast<std::size_t>(found - columns.begin()));
  }
  return places;
}

}  // namespace rerunproof::records
