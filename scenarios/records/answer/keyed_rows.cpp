#include "scenarios/records/answer/keyed_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/text.h"
#include "scenarios/records/answer/key_places.h"

namespace rerunproof::records {
namespace {

constexpr double kFloatNoise = 1e-10;

// What a scan shows of a column that the records do not have.
struct Sighting {
  bool names_batches = true;
  bool counts_rows = true;
  std::uint64_t values = 0;
};

bool names_a_batch(const std::string& text, const std::vector<Batch>& batches) {
  return std::ranges::any_of(batches, [&](const Batch& batch) {
    const std::string file = batch.input.substr(batch.input.rfind('/') + 1);
    return text == batch.id || (file.size() > batch.id.size() && text.find(file) != std::string::npos) ||
           (!batch.input.empty() && text.find(batch.input) != std::string::npos);
  });
}

// The rows of several relations that pass a filter, read as one, less some columns.
class JointRows {
 public:
  JointRows(const State& state, const Names& relations, const Names& unseen, const RowFilter& filter,
            const Oracle& oracle)
      : state_(state), relations_(relations), filter_(filter), oracle_(oracle) {
    std::set<std::string> seen;
    for (const std::string& name : relations) {
      const Names& columns = relation_in(state, name).columns;
      seen.insert(columns.begin(), columns.end());
    }
    for (const std::string& column : unseen) seen.erase(column);
    columns_.assign(seen.begin(), seen.end());
  }

  // Equal for rows that are exactly the same, in any order. It holds none of them.
  Digest digest() const {
    Digest sum;
    scan([&](const Row& row) {
      DigestBuilder cells;
      for (const Cell& cell : row) cells.add(static_cast<std::uint64_t>(cell.kind)).add(cell.text);
      sum += cells.finish();
    });
    return DigestBuilder().add(join(columns_, std::string(1, '\0'))).add(sum).finish();
  }

  Rows all() const {
    Rows rows{columns_};
    scan([&](const Row& row) { rows.rows.push_back(row); });
    return rows;
  }

 private:
  void scan(const std::function<void(const Row&)>& visit) const {
    for (const std::string& name : relations_) {
      if (relation_in(state_, name).rows == 0) continue;
      Row kept(columns_.size());
      oracle_.scan(state_, name, [&](const Names& columns, const Row& row) {
        if (filter_ && !filter_(columns, row)) return;
        for (std::size_t index = 0; index < columns.size(); ++index) {
          const auto place = std::ranges::lower_bound(columns_, columns[index]);
          if (place != columns_.end() && *place == columns[index])
            kept[static_cast<std::size_t>(place - columns_.begin())] = row[index];
        }
        visit(kept);
      });
    }
  }

  const State& state_;
  const Names& relations_;
  const RowFilter& filter_;
  const Oracle& oracle_;
  Names columns_;
};

}  // namespace

bool holds_columns(const Relation& relation, const Names& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& name) {
    const std::optional<std::size_t> index = find_column(relation.columns, name);
    if (!index) return false;
    const std::string& column = relation.columns[*index];
    return !relation.clocks.contains(column) && !relation.surrogates.contains(column) &&
           !relation.references.contains(column);
  });
}

Names relations_holding(const Names& wanted, const State& one, const State& other) {
  std::set<std::string> names;
  for (const State* state : {&one, &other}) {
    for (const auto& [name, relation] : state->relations) {
      if (!relation.is_metric && holds_columns(relation, wanted)) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

std::optional<Unmet> needs_relation_holding(const Names& wanted, const Oracle& oracle) {
  const State& clean = *oracle.clean_run().last_state();
  if (!relations_holding(wanted, clean, clean).empty()) return std::nullopt;
  return Unmet{fmt::format("no relation has the {} {}", wanted.size() == 1 ? "column" : "columns", join(wanted, ", "))};
}

Names loading_columns(const Profile& profile, const std::vector<Batch>& batches, const State& state,
                      const std::string& relation, const Oracle& oracle) {
  Names found;
  std::map<std::string, Sighting> derived;
  const Names key = key_places_of(oracle)->key_in(relation_in(state, relation)).value_or(Names());
  for (const std::string& name : relation_in(state, relation).columns) {
    if (std::ranges::count(key, name) > 0 && !find_column(profile.samples.columns, name)) continue;
    std::optional<std::size_t> source = find_column(profile.samples.columns, name);
    // Where the key has another name, a column with the key's name is the table's own.
    if (source && profile.columns[*source].in_key && !key.empty() && std::ranges::count(key, name) == 0) source.reset();
    const ColumnProfile::Role role = source ? profile.columns[*source].role : ColumnProfile::Role::Plain;
    const bool is_stamped =
        role == ColumnProfile::Role::Offset || (role == ColumnProfile::Role::Period && source != profile.partition);
    if (is_stamped || (!source && names_the_loading(name))) {
      found.push_back(name);
    } else if (!source) {
      derived[name].counts_rows = has_word(name, {"id", "sk", "key", "pk", "seq", "sequence", "rowid", "line", "row"});
    }
  }
  if (derived.empty()) return found;
  const std::set<std::string>& references = relation_in(state, relation).references;
  oracle.scan(state, relation, [&](const Names& columns, const Row& row) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const auto sighting = derived.find(columns[index]);
      if (sighting == derived.end() || row[index].kind == CellKind::Null) continue;
      Sighting& seen = sighting->second;
      ++seen.values;
      seen.names_batches = seen.names_batches && names_a_batch(row[index].text, batches);
      seen.counts_rows =
          seen.counts_rows && (row[index].kind == CellKind::Integer || references.contains(columns[index]));
    }
  });
  for (const auto& [name, seen] : derived) {
    if (seen.values > 0 && (seen.names_batches || seen.counts_rows)) found.push_back(name);
  }
  return found;
}

bool agree_in(const State& one, const State& other, const Names& relations, const Names& unseen,
              const RowFilter& filter, const Oracle& oracle) {
  std::map<std::string, double> tolerance;
  for (const std::string& name : relations) {
    for (const State* state : {&one, &other})
      tolerance.insert(relation_in(*state, name).tolerance.begin(), relation_in(*state, name).tolerance.end());
  }
  const JointRows left(one, relations, unseen, filter, oracle);
  const JointRows right(other, relations, unseen, filter, oracle);
  return left.digest() == right.digest() || same_rows(left.all(), right.all(), tolerance, kFloatNoise);
}

}  // namespace rerunproof::records
