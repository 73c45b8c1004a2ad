#include "stores/look.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "stores/files/loose_files.h"
#include "stores/files/placement.h"
#include "stores/iceberg/catalog.h"

namespace rerunproof {
namespace {

constexpr std::size_t kShownRows = 50;
constexpr std::size_t kUnexpectedRowsShown = 5;
constexpr std::size_t kMostWatermarkRows = 100'000;
using Names = std::vector<std::string>;

class BothSinks : public RowSink {
 public:
  BothSinks(RowSink& one, RowSink& other) : one_(one), other_(other) {}
  void add(std::span<const Value> row) override {
    one_.add(row);
    other_.add(row);
  }

 private:
  RowSink& one_;
  RowSink& other_;
};

class NoSink : public RowSink {
 public:
  void add(std::span<const Value> /*row*/) override {}
};

CellSink compared_cells(const Names& columns, const ColumnRules& rules, const RowVisitor& visit,
                        const RowSieve& sieve = {}) {
  return {Projection(columns, rules.masked), visit, sieve, Recoder(columns, rules)};
}

}  // namespace

Look::Look(const Config& config, const std::vector<std::unique_ptr<Store>>& stores, std::filesystem::path copy,
           ReadOptions options)
    : config_(config),
      stores_(stores),
      copy_(std::move(copy)),
      options_(std::move(options)),
      masks_(options_.masked, options_.varying, config) {}

void Look::read_tables(State& state) {
  DigestBuilder all;
  DigestBuilder databases;
  for (std::size_t target = 0; target < stores_.size(); ++target) {
    in_target(target, [&](Opened& opened) {
      Reader& reader = *opened.reader;
      std::set<std::string> empty_tables;
      bool has_rows = false;
      DigestBuilder whole;
      DigestBuilder order;
      for (const Table& table : opened.tables) {
        whole.add(table.name).add(table.definition);
        if (table.kind == Table::Kind::View) continue;
        const Names names = names_of(target, table.name);
        const bool is_data = table.kind == Table::Kind::Data;
        Fingerprinter rows(table.columns, is_data ? surrogates_of(target).rules(table) : ColumnRules{});
        std::vector<ShapePart> shape;
        if (const auto& files = structure_of(target).files; files.contains(table.name)) {
          shape = scan_with_placement(files.at(table.name), names[0], rows);
        } else {
          reader.scan(table, rows);
        }
        whole.add(rows.whole());
        if (reader.keeps_row_order() && (is_data || stores_[target]->server() == nullptr))
          order.add(rows.order()).add(reader.row_numbers(table));
        if (!is_data) continue;
        Relation relation = rows.finish();
        relation.target = target;
        has_rows = has_rows || relation.rows > 0;
        if (relation.rows == 0) empty_tables.insert(table.name);
        has_rows = add_branches(target, table, shape, whole) || has_rows;
        if (masks_.hides(names)) continue;
        state.relations[names[0]] = std::move(relation);
        state.shape.insert(shape.begin(), shape.end());
      }
      reader.verify();
      all.add(whole.add(reader.other_state()).finish());
      const Names paths = stores_[target]->paths();
      if (paths.empty() || stores_[target]->role_of(paths.front()) == FileRole::Store)
        databases.add(whole.finish()).add(order.finish()).add(reader.varying_state());
      add_structure(target, empty_tables, state);
      if (!has_rows) {
        state.blind_spots.insert({stores_[target]->label(), BlindSpot::Kind::EmptyTarget,
                                  "This target has no row, so its path may be misspelt."});
      }
    });
  }
  state.whole = all.finish();
  state.databases = databases.finish();
}

// A branch is shape and no relation, since work in progress belongs there. Returns whether any has a row.
bool Look::add_branches(std::size_t target, const Table& table, std::vector<ShapePart>& shape, DigestBuilder& whole) {
  const auto& branches = structure_of(target).branches;
  if (!branches.contains(table.name)) return false;
  bool has_rows = false;
  for (const NamedRows& branch : branches.at(table.name)) {
    Fingerprinter rows(table.columns, surrogates_of(target).rules(table));
    branch.scan(rows);
    whole.add(branch.name).add(rows.whole());
    const Relation relation = rows.finish();
    if (relation.rows == 0) continue;
    has_rows = true;
    shape.push_back(
        {names_of(target, table.name)[0], "set of rows on the branch " + branch.name, checksum_of(relation)});
  }
  return has_rows;
}

void Look::add_structure(std::size_t target, const std::set<std::string>& empty_tables, State& state) {
  const Structure& structure = structure_of(target);
  const auto add = [&](const ShapePart& part) {
    const Names names = names_of(target, part.relation);
    if (!masks_.hides(names)) state.shape.insert({names[0], part.description, part.definition});
  };
  for (const ShapePart& part : structure.standing_shape) add(part);
  for (const ShapePart& part : structure.shape) {
    if (!empty_tables.contains(part.relation)) add(part);
  }
  for (const auto& [column, part] : structure.column_shape) {
    const bool is_ignored = masks_.rules(names_of(target, part.relation), {column}).masked.contains(column);
    if (!is_ignored && !empty_tables.contains(part.relation)) add(part);
  }
  for (const auto& [table, reason] : structure.unread_tables) {
    const Names names = names_of(target, table);
    if (!masks_.hides(names)) state.blind_spots.insert({names[0], BlindSpot::Kind::UnreadTable, reason});
  }
  for (const Table& table : opened_.at(target).tables) {
    const Names names = names_of(target, table.name);
    const bool is_a_catalog = ("." + table.name).ends_with(std::string(".") + iceberg::kCatalogTable);
    if (is_a_catalog && stores_[target]->server() != nullptr && !masks_.hides(names)) {
      state.blind_spots.insert({names[0], BlindSpot::Kind::UnreadTable,
                                "It only points to Iceberg tables, whose rows are not compared. Name each one's folder "
                                "as an `iceberg` target."});
    }
  }
  std::map<std::string, std::vector<LooseFile>> files;
  for (const LooseFile& file : structure.loose_files) {
    const auto reads_it = [&](const auto& store) { return store->role_of(file.path) != FileRole::None; };
    if (std::ranges::none_of(stores_, reads_it)) files[file.table].push_back(file);
  }
  for (const auto& [table, own] : files) {
    const Names names = names_of(target, table);
    if (!masks_.hides(names)) add_loose_files(own, names[0], config_, state);
  }
}

// Nothing if the config names no surrogate, which spares the query its runs beforehand.
std::optional<ColumnRules> Look::rules_with_surrogates(const std::string& metric) {
  if (!masks_.may_have_surrogates({metric})) return std::nullopt;
  Names columns;
  NoSink nowhere;
  ask_metric(metric, [&](const Names& given) -> RowSink& {
    columns = given;
    return nowhere;
  });
  ColumnRules rules = masks_.rules({metric}, columns);
  Names surrogates = columns;
  std::erase_if(surrogates, [&](const std::string& column) { return !masks_.calls_surrogate({metric}, column); });
  const RowFeed rows = [&](RowSink& sink) { ask_metric(metric, [&](const Names&) -> RowSink& { return sink; }); };
  add_surrogates(surrogates, {}, columns, rows, rules);
  return rules;
}

void Look::read_metric(const std::string& name, State& state) {
  if (masks_.hides({name})) return;
  std::optional<Fingerprinter> rows;
  std::optional<CellSink> cells;
  std::optional<BothSinks> both;
  std::vector<Row> shown;
  const auto keep_first = [&shown](const Names&, const Row& row) {
    shown.insert(std::ranges::upper_bound(shown, row, sorts_before), row);
    if (shown.size() > kShownRows) shown.pop_back();
  };
  const std::optional<ColumnRules> known = rules_with_surrogates(name);
  ask_metric(name, [&](const Names& columns) -> RowSink& {
    const ColumnRules rules = known.value_or(masks_.rules({name}, columns));
    return both.emplace(rows.emplace(columns, rules), cells.emplace(compared_cells(columns, rules, keep_first)));
  });
  if (!rows) return;
  Relation& metric = state.relations[name] = rows->finish();
  metric.is_metric = true;
  metric.shown = std::move(shown);
}

void Look::read_watermark(State& state) {
  std::optional<CellSink> cells;
  const auto keep = [&state](const Names&, const Row& row) {
    if (state.watermark.size() == kMostWatermarkRows)
      throw QueryFailed(fmt::format("it gives more than {}", count_of(kMostWatermarkRows, "row")));
    state.watermark.push_back(row);
  };
  ask("watermark", config_.watermark, [&](const Names& columns) -> RowSink& {
    Projection in_order(columns, {});
    std::ranges::sort(in_order.positions);
    return cells.emplace(in_order, keep);
  });
  std::sort(state.watermark.begin(), state.watermark.end(), sorts_before);
}

// A query that fails leaves the target readable, since no other check depends on it.
void Look::read_expectation(const std::string& name, State& state) {
  Unexpected found;
  std::optional<CellSink> cells;
  const auto keep_first = [&found](const Names& columns, const Row& row) {
    if (found.rows++ == 0) found.columns = columns;
    found.shown.insert(std::ranges::upper_bound(found.shown, row, sorts_before), row);
    if (found.shown.size() > kUnexpectedRowsShown) found.shown.pop_back();
  };
  const std::optional<QueryFailed> failure = try_query(config_.expect.at(name), [&](const Names& columns) -> RowSink& {
    return cells.emplace(Projection(columns, {}), keep_first);
  });
  if (failure) found.error = failure->what();
  if (failure || found.rows > 0) state.unexpected[name] = std::move(found);
}

void Look::scan(const std::string& relation, const RowVisitor& visit, const RowSieve& sieve) {
  if (config_.metrics.contains(relation)) {
    if (masks_.hides({relation})) return;
    const std::optional<ColumnRules> known = rules_with_surrogates(relation);
    std::optional<CellSink> cells;
    return ask_metric(relation, [&](const Names& columns) -> RowSink& {
      return cells.emplace(compared_cells(columns, known.value_or(masks_.rules({relation}, columns)), visit, sieve));
    });
  }
  with_table(relation, [&](std::size_t target, const Table& table) {
    if (masks_.hides(names_of(target, table.name))) return;
    CellSink cells = compared_cells(table.columns, surrogates_of(target).rules(table), visit, sieve);
    opened_.at(target).reader->scan(table, cells);
  });
}

Names Look::key_of(const std::string& relation) {
  Names key;
  with_table(relation, [&](std::size_t target, const Table& table) { key = surrogates_of(target).natural_key(table); });
  return key;
}

KnownSchema Look::schema() {
  KnownSchema known;
  for (std::size_t target = 0; target < stores_.size(); ++target)
    in_target(target, [&](Opened& opened) { known.targets.push_back({opened.tables, surrogates_of(target).learn()}); });
  return known;
}

void Look::in_target(std::size_t target, const std::function<void(Opened&)>& use) {
  try {
    Opened& opened = opened_[target];
    if (!opened.reader) {
      std::unique_ptr<Reader> reader = stores_[target]->open(copy_, Access::Throwaway);
      opened.tables = reader->tables();
      opened.reader = std::move(reader);
    }
    use(opened);
  } catch (const Unreadable& error) {
    // The copy's path would make each look's message a different one.
    throw Unreadable(stores_[target]->label() + ": " + replace_all(error.what(), (copy_ / "").string(), ""));
  }
}

void Look::with_table(const std::string& relation, const std::function<void(std::size_t target, const Table&)>& use) {
  for (std::size_t target = 0; target < stores_.size(); ++target) {
    if (stores_.size() > 1 && !relation.starts_with(stores_[target]->label() + "/")) continue;
    in_target(target, [&](Opened& opened) {
      for (const Table& table : opened.tables) {
        if (table.kind == Table::Kind::Data && names_of(target, table.name)[0] == relation) use(target, table);
      }
    });
  }
}

const Structure& Look::structure_of(std::size_t target) {
  Opened& opened = opened_.at(target);
  if (!opened.structure) opened.structure = opened.reader->structure();
  return *opened.structure;
}

Surrogates& Look::surrogates_of(std::size_t target) {
  Opened& opened = opened_.at(target);
  if (opened.surrogates) return *opened.surrogates;
  return opened.surrogates.emplace(
      *opened.reader, opened.tables, structure_of(target).keys,
      Surrogates::Context{.masks = &masks_,
                          .names_of = [this, target](const std::string& table) { return names_of(target, table); },
                          .record_key = config_.records ? config_.records->key : Names{},
                          .known = options_.schema ? &options_.schema->targets.at(target).keys : nullptr});
}

// The relation's own name comes first. A table gives way to a metric of its name.
Names Look::names_of(std::size_t target, const std::string& table) const {
  const std::string full = stores_[target]->label() + "/" + table;
  if (config_.metrics.contains(table)) return {full};
  return stores_.size() > 1 ? Names{full, table} : Names{table, full};
}

void Look::ask_metric(const std::string& name, const ResultReceiver& receive) {
  ask("metric " + name, config_.metrics.at(name), receive);
}

void Look::ask(const std::string& what, const std::string& sql, const ResultReceiver& receive) {
  if (const auto failure = try_query(sql, receive)) throw Unreadable(fmt::format("{}: {}", what, failure->what()));
}

// Gives the query to the first target that can start it.
std::optional<QueryFailed> Look::try_query(const std::string& sql, const ResultReceiver& receive) {
  std::optional<QueryFailed> failure;
  bool lacks_table = false;
  bool started = false;
  const ResultReceiver start = [&](const Names& columns) -> RowSink& {
    started = true;
    return receive(made_unique(columns));
  };
  for (std::size_t target = 0; target < stores_.size() && !started; ++target) {
    Query query{.sql = sql, .timeout = config_.timeout};
    if (options_.schema) query.stand_ins = options_.schema->targets.at(target).tables;
    try {
      in_target(target, [&](Opened& opened) { opened.reader->query(query, start); });
      return std::nullopt;
    } catch (const QueryFailed& error) {
      lacks_table = lacks_table || error.lacks_table;
      if (!failure || failure->lacks_table || started) failure = error;
    }
  }
  return lacks_table && !started && !options_.schema ? std::nullopt : failure;
}

}  // namespace rerunproof
