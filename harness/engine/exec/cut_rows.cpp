#include "engine/exec/cut_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/exec/table_rows.h"
#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/cut/source_rows.h"

namespace rerunproof {
namespace {

// A table that another refers to can go only after that one, so the rest are tried again for as long as one goes.
void clear_tables(const std::vector<SqlTable>& tables, const StartSpec& start) {
  std::vector<std::pair<const SqlTable*, void (SqlTable::*)() const>> left;
  for (const std::string& name : start.drop) left.emplace_back(find_table(tables, name), &SqlTable::drop);
  for (const std::string& name : start.empty) left.emplace_back(find_table(tables, name), &SqlTable::empty);
  std::string failure;
  const auto goes = [&](const auto& each) {
    try {
      if (each.first != nullptr) (each.first->*each.second)();
      return true;
    } catch (const Doubt& error) {
      failure = fmt::format("cannot start without the rows of {}: {}", each.first->name, error.what());
      return false;
    }
  };
  while (std::erase_if(left, goes) > 0) {
  }
  if (!left.empty()) throw Doubt(failure);
}

}  // namespace

CutRows::CutRows(const Config& config, std::shared_ptr<BlockStore> store, std::string file)
    : config_(config), store_(std::move(store)), file_(std::move(file)), parquet_(config, store_, {}) {
  if (!config.cut || config.cut->file.empty()) return;
  const CutSpec& cut = *config.cut;
  std::optional<records::Table> table = records::read_table(cut.file, parquet_.as_text(file_), {cut.by});
  if (!table) {
    throw UsageError(
        fmt::format("{}: `cut` takes CSV, TSV, JSON, JSON Lines or Parquet with the column '{}', and {} is none",
                    config.file, cut.by, cut.file));
  }
  feeds_ = {{.name = cut.file, .column = cut.by, .table = std::move(*table)}};
  make_samples();
}

void CutRows::read_tables(const Layout& layout, const World& world) {
  const CutSpec& cut = *config_.cut;
  std::vector<std::string> holders;
  std::vector<std::string> known;
  std::vector<records::Feed> feeds;
  const SqlDatabase* source = nullptr;
  for (const SqlDatabase& database : databases_->all()) {
    if (!cut.database.empty() && cut.database != database.name) continue;
    databases_->read(layout, world, database, [&](const std::vector<SqlTable>& tables) {
      for (const SqlTable& table : tables) known.push_back(table.name);
      if (!std::ranges::all_of(cut.tables, [&](const auto& each) { return find_table(tables, each.first); })) return;
      holders.push_back(database.name);
      source = &database;
      for (const auto& [name, column] : cut.tables)
        feeds.push_back({name, records::path_of_table(name), column, records_of(*find_table(tables, name))});
    });
  }
  if (holders.size() > 1) {
    throw UsageError(fmt::format("{}: the tables of `cut` are in {}; name one as `cut.database`", config_.file,
                                 join(holders, " and ")));
  }
  if (holders.empty()) {
    const auto is_unknown = [&](const auto& each) { return std::ranges::count(known, each.first) == 0; };
    const auto missing = std::ranges::find_if(cut.tables, is_unknown);
    if (missing == cut.tables.end()) throw UsageError(config_.file + ": the tables of `cut` must be in one database");
    throw UsageError(fmt::format("{}: `cut` names the table '{}', which no database has before the first run{}",
                                 config_.file, missing->first,
                                 known.empty() ? "" : "; the nearest is '" + nearest(missing->first, known) + "'"));
  }
  feeds_ = std::move(feeds);
  make_samples();
  source_ = source;
}

void CutRows::make_samples() {
  records::assign_batches(feeds_, config_);
  for (const std::string& name : config_.cut->load) {
    const auto has_it = [&](const records::Feed& feed) {
      return records::find_column(feed.table.columns, name).has_value();
    };
    if (std::ranges::none_of(feeds_, has_it))
      throw UsageError(
          fmt::format("{}: `cut.load` names the column '{}', which the cut rows lack", config_.file, name));
  }
  for (std::size_t batch = 0; batch < config_.batches.size(); ++batch) {
    Tree& input = samples_[config_.batches[batch].id] = make_folder();
    for (const records::Feed& feed : feeds_) {
      const Tree file = file_holding(feed.part(batch));
      input = feed.path.empty() ? file : input.with(feed.path, file);
    }
  }
}

Tree CutRows::file_holding(const records::Table& table) const {
  const std::optional<std::string> content =
      parquet_.edited(file_, [&](std::string_view /*all*/) { return records::write_table(table); });
  if (!content) throw Doubt("a value does not fit its column in " + config_.cut->file);
  return make_file(*store_, *content);
}

std::string CutRows::text_of(const Tree& input, const records::Feed& feed) const {
  const Tree file = input.at(feed.path);
  return file.kind() == Tree::Kind::File ? parquet_.as_text(read_content(*store_, file)) : "";
}

WorldPtr CutRows::start(const Layout& layout, WorldPtr world) {
  const StartSpec& start = config_.start;
  const bool has_tables = config_.cut && !config_.cut->tables.empty();
  const bool clears = !start.drop.empty() || !start.empty.empty();
  if (!has_tables && !clears) return world;
  const std::lock_guard lock(mutex_);
  if (!databases_) databases_.emplace(config_, store_, databases_beside_targets(config_));
  if (has_tables && source_ == nullptr) read_tables(layout, *world);
  for (const SqlDatabase& database : databases_->all()) {
    StartSpec own = database.is_source ? StartSpec() : start;
    for (std::vector<std::string>* names : {&own.drop, &own.empty}) {
      for (std::string& name : *names) {
        if (name.starts_with(database.name + "/")) name.erase(0, database.name.size() + 1);
      }
    }
    for (std::size_t feed = 0; &database == source_ && feed < feeds_.size(); ++feed)
      own.empty.push_back(feeds_[feed].name);
    if (own.drop.empty() && own.empty.empty()) continue;
    world = databases_->changed(layout, *world, database, {},
                                [&](const std::vector<SqlTable>& tables) { clear_tables(tables, own); });
  }
  return world;
}

void CutRows::insert_last(const std::vector<Tree>& inputs, const std::vector<SqlTable>& tables) const {
  for (const records::Feed& feed : feeds_) {
    records::SourceRows rows(feed, config_);
    records::SourceRows::Change change;
    for (const Tree& input : inputs) change = rows.deliver(text_of(input, feed));
    const SqlTable* found = find_table(tables, feed.name);
    if (found == nullptr) throw Doubt(fmt::format("the table {} is gone", feed.name));
    // The pipeline may have added columns of its own since.
    SqlTable table = *found;
    std::erase_if(table.columns,
                  [&](const SqlColumn& column) { return std::ranges::count(feed.table.columns, column.name) == 0; });
    if (table.column_names() != feed.table.columns)
      throw Doubt(fmt::format("the table {} has lost a column", feed.name));
    table.erase(rows.key(), sql_rows_of(change.replaced));
    table.insert(sql_rows_of(change.added));
  }
}

WorldPtr CutRows::delivered(const Layout& layout, const WorldPtr& world, const std::vector<Tree>& inputs, bool is_new) {
  DigestBuilder meaning;
  for (const Tree& input : inputs) meaning.add(input.digest());
  if (source_ != nullptr) {
    if (!is_new) return world;
    return databases_->changed(layout, *world, *source_, meaning.finish(),
                               [&](const std::vector<SqlTable>& tables) { insert_last(inputs, tables); });
  }
  const Tree file = grown_files_.get(meaning.finish(), [&] {
    records::SourceRows rows(feeds_.front(), config_);
    for (const Tree& input : inputs) rows.deliver(text_of(input, feeds_.front()));
    return file_holding(rows.table());
  });
  // A file that is already there keeps its time, as it would on a real rerun.
  const std::string place = layout.paths().in_tree(config_.cut->file);
  if (world->tree.at(place).digest() == file.digest()) return world;
  return std::make_shared<World>(with_other_files(layout, *world, world->tree.with(place, touched(file))));
}

}  // namespace rerunproof
