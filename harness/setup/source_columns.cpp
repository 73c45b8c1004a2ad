#include "setup/source_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <regex>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/cut/feed.h"
#include "scenarios/records/cut/scale.h"

namespace rerunproof {
namespace {
using records::has_word;

constexpr std::size_t kGuessedBatches = 3;
constexpr std::size_t kLongestFilter = 120;

// Why a column would do, the best reason first.
enum class CutReason { Declared, Load, FilteredTime, FilteredNumber, ChangeTime, Time, Key };

struct CutColumn {
  std::string name;
  CutReason reason;
  bool holds_times = false;
};

struct ColumnValues {
  records::Scale scale;
  std::set<records::Scale::Place> distinct;
};

ColumnValues values_in(const records::Table& table, std::size_t column) {
  ColumnValues values{{table.records, column}};
  for (const records::Record& record : table.records) {
    if (const auto place = values.scale.place_of(record.values[column])) values.distinct.insert(*place);
  }
  return values;
}

std::optional<CutReason> reason_to_cut_by(const SourceTable& table, const std::string& name,
                                          const ColumnValues& values) {
  const bool is_time = values.scale.time().has_value();
  if (values.distinct.size() < 2) return std::nullopt;
  if (lower_case(name) == lower_case(table.declared)) return CutReason::Declared;
  if ((is_time || values.scale.is_numeric()) && is_named_like_a_load(name, is_time)) return CutReason::Load;
  const bool is_unique = values.distinct.size() == table.rows.records.size();
  if (table.filtered.contains(lower_case(name))) {
    if (is_time) return CutReason::FilteredTime;
    const bool is_a_counter = has_word(name, {"id", "seq", "sequence", "no", "number", "version", "offset", "lsn"});
    if (values.scale.is_numeric() && is_a_counter) return CutReason::FilteredNumber;
  }
  if (is_time) return has_word(name, {"updated", "modified", "changed"}) ? CutReason::ChangeTime : CutReason::Time;
  return is_unique ? std::optional(CutReason::Key) : std::nullopt;
}

// The best first.
std::vector<CutColumn> cut_columns_of(const SourceTable& table) {
  std::vector<CutColumn> columns;
  for (std::size_t column = 0; column < table.rows.columns.size(); ++column) {
    const std::string& name = table.rows.columns[column];
    const ColumnValues values = values_in(table.rows, column);
    if (const auto reason = reason_to_cut_by(table, name, values))
      columns.push_back({name, *reason, values.scale.time().has_value()});
  }
  std::ranges::stable_sort(columns, {}, &CutColumn::reason);
  return columns;
}

void add_load_columns(CutSpec& cut, const SourceTable& table) {
  for (std::size_t column = 0; column < table.rows.columns.size(); ++column) {
    const std::string& name = table.rows.columns[column];
    const ColumnValues values = values_in(table.rows, column);
    const bool is_time = values.scale.time().has_value();
    if (values.distinct.empty() || (!is_time && !values.scale.is_numeric())) continue;
    if (is_named_like_a_load(name, is_time) && std::ranges::count(cut.load, name) == 0) cut.load.push_back(name);
  }
}

// Whether some id comes twice, and only the load tells which of its rows is the newer.
bool is_ordered_by_loads_alone(const SourceTable& table, const CutSpec& cut) {
  const std::vector<std::string>& columns = table.rows.columns;
  bool has_a_load = false;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (std::ranges::count(cut.load, columns[column]) > 0) {
      has_a_load = true;
    } else if (values_in(table.rows, column).scale.time() ||
               has_word(columns[column], {"version", "revision", "lsn"})) {
      return false;
    }
  }
  const auto id = std::ranges::find_if(columns, [&](const std::string& name) {
    return has_word(name, {"id", "key"}) && std::ranges::count(cut.load, name) == 0;
  });
  return has_a_load && id != columns.end() &&
         values_in(table.rows, static_cast<std::size_t>(id - columns.begin())).distinct.size() <
             table.rows.records.size();
}

void promise_arrival(Draft& draft, const SourceTable& table, const std::string& why) {
  Promises& promises = draft.config.promises;
  const bool is_of_all =
      table.results.empty() || (promises.order == BatchOrder::Arrival && promises.by_arrival.empty());
  promises.order = BatchOrder::Arrival;
  for (const std::string& name : table.results) {
    if (std::ranges::count(promises.by_arrival, name) == 0) promises.by_arrival.push_back(name);
  }
  if (is_of_all) promises.by_arrival.clear();
  draft.notes["promises"].push_back(why + ", so late rows are not asked of what is made from that table.");
}

bool can_be_cut(Config config, const std::vector<SourceTable>& tables) {
  std::vector<records::Feed> feeds;
  for (const SourceTable& table : tables) {
    if (const auto cut = config.cut->tables.find(table.name); cut != config.cut->tables.end())
      feeds.push_back({.name = table.name, .column = cut->second, .table = table.rows});
  }
  if (config.cut->into > 0) config.batches.resize(config.cut->into);
  try {
    records::assign_batches(feeds, config);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

void note_cut(Draft& draft, const std::vector<SourceTable>& tables) {
  const CutSpec& cut = *draft.config.cut;
  std::vector<std::string> whole;
  for (const SourceTable& table : tables) {
    if (!cut.tables.contains(table.name)) whole.push_back(table.name);
  }
  std::vector<std::string>& notes = draft.notes["cut"];
  if (!whole.empty())
    notes.push_back(
        fmt::format("No column shows that rows are added to {}, so all are there from the start.", join(whole, ", ")));
  if (!cut.load.empty())
    notes.push_back(
        fmt::format("A row gets its {} when it is delivered, so that is not compared.", join(cut.load, " and ")));
}

Instant start_of_period(Instant time, const std::string& period, int later) {
  namespace chrono = std::chrono;
  if (period == "hour") return chrono::floor<chrono::hours>(time) + chrono::hours(later);
  if (period == "day") return chrono::floor<chrono::days>(time) + chrono::days(later);
  const chrono::year_month_day date = chrono::floor<chrono::days>(time);
  if (period == "month") return chrono::sys_days((date.year() / date.month() + chrono::months(later)) / 1);
  return chrono::sys_days((date.year() + chrono::years(later)) / 1 / 1);
}

}  // namespace

std::set<std::string> names_with_a_lower_bound(const std::string& text) {
  static const std::regex last_name(R"(([a-z_]\w*)["`\]]?(\s*::\s*\w+|\s+as\s+\w+)?[\s)]*$)");
  const std::string lower = lower_case(text);
  std::set<std::string> names;
  for (const char* sign : {">", " between "}) {
    for (std::size_t at = lower.find(sign); at != std::string::npos; at = lower.find(sign, at + 1)) {
      const std::string before = lower.substr(at - std::min(at, kLongestFilter), std::min(at, kLongestFilter));
      if (std::smatch match; std::regex_search(before, match, last_name)) names.insert(match[1]);
    }
  }
  return names;
}

bool is_named_like_a_load(const std::string& column, bool holds_times) {
  if (holds_times) {
    return has_word(column, {"load", "loaded", "ingest", "ingested", "ingestion", "sync", "synced", "extracted",
                             "imported", "emitted", "batched", "etl", "elt"});
  }
  return has_word(column, {"load", "batch", "ingest", "ingestion", "sync", "import", "etl"}) &&
         has_word(column, {"id", "no", "num", "number", "seq"});
}

bool refers_to(const SourceTable& child, const SourceTable& parent) {
  const std::string own = lower_case(parent.name.substr(parent.name.rfind('.') + 1));
  const auto is_for_the_parent = [&](const std::string& column) {
    std::vector<std::string> words = records::words_in_name(column);
    if (words.size() < 2 || !has_word(words.back(), {"id", "key", "code", "no"})) return false;
    // A word's last letter may change in the plural, as in company and companies.
    const std::string noun = words[words.size() - 2];
    const std::string last = records::words_in_name(own).empty() ? own : records::words_in_name(own).back();
    return last.size() <= noun.size() + 2 &&
           last.starts_with(noun.substr(0, noun.size() - (noun.ends_with('y') ? 1 : 0)));
  };
  const auto is_its_own_key = [&](const std::string& column) {
    return column == child.rows.columns.front() &&
           values_in(child.rows, 0).distinct.size() == child.rows.records.size();
  };
  return &child != &parent && std::ranges::any_of(child.rows.columns, [&](const std::string& column) {
    return is_for_the_parent(column) && !is_its_own_key(column);
  });
}

bool guess_cut(Draft& draft, const std::vector<SourceTable>& tables) {
  std::map<const SourceTable*, CutColumn> chosen;
  for (const SourceTable& table : tables) {
    if (const std::vector<CutColumn> columns = cut_columns_of(table); !columns.empty())
      chosen[&table] = columns.front();
  }
  if (chosen.empty()) return false;
  // A table that shows no sign of growing may be one for looking values up in, which must be whole from the start.
  const auto largest = *std::ranges::max_element(chosen, {}, [](const auto& each) {
    return std::pair(each.second.reason != CutReason::Key, each.first->rows.records.size());
  });
  std::erase_if(chosen, [](const auto& each) { return each.second.reason >= CutReason::Time; });
  if (chosen.empty()) chosen.insert(largest);

  Config& config = draft.config;
  CutSpec& cut = config.cut.emplace(CutSpec{.into = kGuessedBatches});
  for (const auto& [table, column] : chosen) {
    cut.tables[table->name] = column.name;
    add_load_columns(cut, *table);
    if (column.reason == CutReason::FilteredNumber) {
      promise_arrival(draft, *table,
                      fmt::format("New rows of {} are picked by the counter {}", table->name, column.name));
    } else if (is_ordered_by_loads_alone(*table, cut)) {
      promise_arrival(draft, *table, fmt::format("Only its load tells which row of {} is the newer", table->name));
    }
  }
  if (!can_be_cut(config, tables)) --cut.into;
  note_cut(draft, tables);
  return true;
}

bool guess_cut_by_period(Draft& draft, const std::vector<SourceTable>& tables, const std::string& period) {
  CutSpec cut;
  Instant newest = Instant::min();
  for (const SourceTable& table : tables) {
    const std::vector<CutColumn> columns = cut_columns_of(table);
    const auto by = std::ranges::min_element(columns, {}, [](const CutColumn& each) {
      return std::pair(!each.holds_times, each.reason != CutReason::FilteredTime);
    });
    if (by == columns.end() || !by->holds_times || by->reason >= CutReason::Time) continue;
    cut.tables[table.name] = by->name;
    add_load_columns(cut, table);
    const ColumnValues values = values_in(table.rows, *records::find_column(table.rows.columns, by->name));
    newest = std::max(newest, Instant(Duration(static_cast<Duration::rep>(values.distinct.rbegin()->first))));
  }
  if (cut.tables.empty()) return false;
  draft.config.cut = cut;
  draft.config.batches.clear();
  for (int later = 1 - static_cast<int>(kGuessedBatches); later <= 0; ++later) {
    const Instant start = start_of_period(newest, period, later);
    const std::string id = format_instant(start);
    draft.config.batches.push_back({.id = period == "hour" ? id : id.substr(0, id.find('T')),
                                    .at = start + (start_of_period(newest, period, later + 1) - start) / 2});
  }
  note_cut(draft, tables);
  return true;
}

}  // namespace rerunproof
