#include "scenarios/records/keyed_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "model/text.h"

namespace rerunproof::records {
namespace {

std::string rounded(const Cell& cell) {
  const double number = std::strtod(cell.text.c_str(), nullptr);
  return fmt::format("{:.11g}", std::abs(number) < 1e-9 ? 0.0 : number);
}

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

}  // namespace

bool holds_columns(const Relation& relation, const Names& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& name) { return find_column(relation.columns, name).has_value(); });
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

std::optional<Unmet> needs_relation_holding(const Names& wanted, const Baseline& baseline) {
  const State& clean = *baseline.clean_run().last_state();
  if (!relations_holding(wanted, clean, clean).empty()) return std::nullopt;
  return Unmet{fmt::format("no relation has the {} {}", wanted.size() == 1 ? "column" : "columns", join(wanted, ", "))};
}

Names loading_columns(const Profile& profile, const std::vector<Batch>& batches, const State& state,
                      const std::string& relation, const Baseline& baseline) {
  Names found;
  std::map<std::string, Sighting> derived;
  for (const std::string& name : relation_in(state, relation).columns) {
    const std::optional<std::size_t> source = find_column(profile.samples.columns, name);
    const Column::Role role = source ? profile.columns[*source].role : Column::Role::Plain;
    const bool is_stamped =
        role == Column::Role::Offset || (role == Column::Role::Period && source != profile.partition);
    if (is_stamped || (!source && names_the_loading(name))) {
      found.push_back(name);
    } else if (!source) {
      derived[name].counts_rows = has_word(name, {"id", "sk", "key", "pk", "seq", "sequence", "rowid", "line", "row"});
    }
  }
  if (derived.empty()) return found;
  baseline.scan(state, relation, [&](const Names& columns, const Row& row) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const auto sighting = derived.find(columns[index]);
      if (sighting == derived.end() || row[index].kind == CellKind::Null) continue;
      Sighting& seen = sighting->second;
      ++seen.values;
      seen.names_batches = seen.names_batches && names_a_batch(row[index].text, batches);
      seen.counts_rows = seen.counts_rows && row[index].kind == CellKind::Integer;
    }
  });
  for (const auto& [name, seen] : derived) {
    if (seen.values > 0 && (seen.names_batches || seen.counts_rows)) found.push_back(name);
  }
  return found;
}

Digest fingerprint_of(const State& state, const std::string& relation, const Names& unseen, const RowFilter& filter,
                      const Baseline& baseline) {
  Digest sum;
  if (relation_in(state, relation).rows == 0) return sum;
  const auto& tolerance = baseline.config().tolerance;
  Names known;
  std::vector<std::size_t> compared;
  baseline.scan(state, relation, [&](const Names& columns, const Row& row) {
    if (filter && !filter(columns, row)) return;
    if (columns != known) {
      known = columns;
      compared.clear();
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const bool hidden = std::ranges::count(unseen, columns[index]) != 0;
        if (!hidden && !tolerance.contains(relation + "." + columns[index])) compared.push_back(index);
      }
    }
    DigestBuilder digest;
    for (const std::size_t index : compared) {
      const Cell& cell = row[index];
      if (cell.kind == CellKind::Null) continue;  // So a column that is NULL throughout equals none.
      const bool is_real = cell.kind == CellKind::Real;
      digest.add(columns[index]).add(static_cast<std::uint64_t>(is_real ? CellKind::Integer : cell.kind));
      digest.add(is_real ? rounded(cell) : cell.text);
    }
    sum += digest.finish();
  });
  return sum;
}

std::string comparable(const Column& column, std::string_view text) {
  text = trim(text);
  if (column.time) {
    std::optional<Instant> time = column.time->read(text);
    if (!time) time = parse_instant(text);
    if (time) return format_instant(round_down(*time, one_day));
  }
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  while (text.size() > 1 && text.starts_with('0')) text.remove_prefix(1);
  return lower_case(text);
}

std::string comparable_key(const Profile& profile, const std::vector<Value>& values) {
  std::string key;
  for (const std::size_t index : profile.key) {
    key += comparable(profile.columns[index], values[index].is_null() ? "" : values[index].text) + '\0';
  }
  return key;
}

std::string comparable_key(const Profile& profile, const Names& columns, const Row& row) {
  std::string key;
  for (const std::size_t index : profile.key) {
    const std::optional<std::size_t> cell = find_column(columns, profile.columns[index].name);
    key += comparable(profile.columns[index], cell ? row[*cell].text : "") + '\0';
  }
  return key;
}

}  // namespace rerunproof::records
