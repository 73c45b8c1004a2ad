#include "targets/target_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "compare/fingerprint.h"
#include "model/text.h"
#include "targets/masks.h"
#include "targets/store.h"

namespace rerunproof {
namespace fs = std::filesystem;

struct KnownSchema {
  std::vector<std::vector<Table>> tables;  // Of each target.
};

namespace {

constexpr std::size_t kShownRows = 50;
constexpr std::size_t kMostWatermarkRows = 100'000;
using Names = std::vector<std::string>;

// Passes rows on to any number of sinks, with the workspace's path taken out of their text.
class Relay : public RowSink {
 public:
  explicit Relay(std::string path) : path_(std::move(path)) {}

  RowSink& to(std::vector<RowSink*> sinks) {
    if (path_.empty() && sinks.size() == 1) return *sinks.front();
    sinks_ = std::move(sinks);
    return *this;
  }

  void add(std::span<const Value> row) override {
    const auto holds_path = [this](const Value& value) {
      return value.type == Value::Type::Text && value.bytes.size() >= path_.size() &&
             value.bytes.find(path_) != std::string_view::npos;
    };
    if (path_.empty() || std::ranges::none_of(row, holds_path)) return pass_on(row);
    RowBuffer cleaned(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      cleaned.set(i, row[i]);
      if (holds_path(row[i])) cleaned.set(i, text_value(replace_all(std::string(row[i].bytes), path_, "{workspace}")));
    }
    pass_on(cleaned.values());
  }

 private:
  void pass_on(std::span<const Value> row) const {
    for (RowSink* sink : sinks_) sink->add(row);
  }

  std::string path_;
  std::vector<RowSink*> sinks_;
};

class JointView : public CrashView {
 public:
  explicit JointView(std::vector<std::unique_ptr<CrashView>> views) : views_(std::move(views)) {}

  void follow(const Operation& operation) override {
    for (const auto& view : views_) view->follow(operation);
  }
  Digest key() override {
    DigestBuilder builder;
    for (const auto& view : views_) builder.add(view->key());
    return builder.finish();
  }

 private:
  std::vector<std::unique_ptr<CrashView>> views_;
};

// One look at all the targets. Each is opened when it is first needed.
class Look {
 public:
  Look(const Config& config, const std::vector<std::unique_ptr<Store>>& stores, fs::path copy, ReadOptions options)
      : config_(config), stores_(stores), copy_(std::move(copy)), options_(std::move(options)) {}

  void read_tables(State& state) {
    DigestBuilder whole;
    DigestBuilder order;
    for (std::size_t target = 0; target < stores_.size(); ++target) {
      in_target(target, [&](Reader& reader) {
        for (const Table& table : reader.tables()) {
          whole.add(table.name).add(replace_path(table.definition));
          if (table.kind == Table::Kind::View) continue;
          const Names names = names_of(target, table);
          Fingerprinter rows(table.columns, masks_.rules(names, table.columns));
          reader.scan(table, relay_.to({&rows}));
          whole.add(rows.whole());
          if (stores_[target]->server() == nullptr) order.add(rows.order()).add(reader.row_numbers(table));
          if (table.kind == Table::Kind::Data && !masks_.hides(names)) state.relations[names[0]] = rows.finish();
        }
        reader.verify();
        whole.add(reader.other_state());
      });
    }
    state.whole = whole.finish();
    state.order = order.finish();
  }

  void read_metric(const std::string& name, State& state) {
    if (masks_.hides({name})) return;
    std::optional<Fingerprinter> rows;
    std::optional<CellSink> cells;
    std::vector<Row> shown;
    const auto keep_first = [&shown](const Names&, const Row& row) {
      shown.insert(std::ranges::upper_bound(shown, row, sorts_before), row);
      if (shown.size() > kShownRows) shown.pop_back();
    };
    ask("metric " + name, config_.metrics.at(name), [&](const Names& columns) -> RowSink& {
      const ColumnRules rules = masks_.rules({name}, columns);
      return relay_.to({&rows.emplace(columns, rules), &cells.emplace(Projection(columns, rules.masked), keep_first)});
    });
    if (!rows) return;
    Relation& metric = state.relations[name] = rows->finish();
    metric.is_metric = true;
    metric.shown = std::move(shown);
  }

  void read_watermark(State& state) {
    std::optional<CellSink> cells;
    const auto keep = [&state](const Names&, const Row& row) {
      if (state.watermark.size() == kMostWatermarkRows)
        throw QueryFailed(fmt::format("it gives more than {}", count_of(kMostWatermarkRows, "row")));
      state.watermark.push_back(row);
    };
    ask("watermark", config_.watermark, [&](const Names& columns) -> RowSink& {
      Projection in_order(columns, {});
      std::ranges::sort(in_order.positions);
      return relay_.to({&cells.emplace(in_order, keep)});
    });
    std::sort(state.watermark.begin(), state.watermark.end(), sorts_before);
  }

  void scan(const std::string& relation, const RowVisitor& visit, const RowSieve& sieve) {
    std::optional<CellSink> cells;
    const auto sink_for = [&](const Names& names, const Names& columns) -> RowSink& {
      return relay_.to({&cells.emplace(Projection(columns, masks_.rules(names, columns).masked), visit, sieve)});
    };
    if (const auto metric = config_.metrics.find(relation); metric != config_.metrics.end()) {
      if (masks_.hides({relation})) return;
      return ask("metric " + relation, metric->second,
                 [&](const Names& columns) -> RowSink& { return sink_for({relation}, columns); });
    }
    with_table(relation, [&](Reader& reader, const Table& table, const Names& names) {
      if (!masks_.hides(names)) reader.scan(table, sink_for(names, table.columns));
    });
  }

  void with_table(const std::string& relation, const std::function<void(Reader&, const Table&, const Names&)>& use) {
    for (std::size_t target = 0; target < stores_.size(); ++target) {
      if (stores_.size() > 1 && !relation.starts_with(stores_[target]->label() + "/")) continue;
      in_target(target, [&](Reader& reader) {
        for (const Table& table : reader.tables()) {
          const Names names = names_of(target, table);
          if (table.kind == Table::Kind::Data && names[0] == relation) use(reader, table, names);
        }
      });
    }
  }

  void in_target(std::size_t target, const std::function<void(Reader&)>& use) {
    try {
      if (!readers_[target]) readers_[target] = stores_[target]->open(copy_, Access::Throwaway);
      use(*readers_[target]);
    } catch (const Unreadable& error) {
      // The copy's path would make each look's message a different one.
      throw Unreadable(stores_[target]->label() + ": " + replace_all(error.what(), (copy_ / "").string(), ""));
    }
  }

 private:
  // The relation's own name comes first. A table gives way to a metric of its name.
  Names names_of(std::size_t target, const Table& table) const {
    const std::string full = stores_[target]->label() + "/" + table.name;
    if (config_.metrics.contains(table.name)) return {full};
    return stores_.size() > 1 ? Names{full, table.name} : Names{table.name, full};
  }

  std::string replace_path(const std::string& text) const {
    return options_.workspace_path.empty() ? text : replace_all(text, options_.workspace_path, "{workspace}");
  }

  // Gives the query to the first target that can start it.
  void ask(const std::string& what, const std::string& sql, const ResultReceiver& receive) {
    std::optional<QueryFailed> failure;
    bool lacks_table = false;
    bool started = false;
    const ResultReceiver start = [&](const Names& columns) -> RowSink& {
      started = true;
      return receive(made_unique(columns));
    };
    for (std::size_t target = 0; target < stores_.size() && !started; ++target) {
      Query query{.sql = sql, .timeout = config_.timeout};
      if (options_.schema) query.stand_ins = options_.schema->tables.at(target);
      try {
        return in_target(target, [&](Reader& reader) { reader.query(query, start); });
      } catch (const QueryFailed& error) {
        lacks_table = lacks_table || error.lacks_table;
        if (!failure || failure->lacks_table || started) failure = error;
      }
    }
    if (!failure || (lacks_table && !started && !options_.schema)) return;
    throw Unreadable(fmt::format("{}: {}", what, failure->what()));
  }

  const Config& config_;
  const std::vector<std::unique_ptr<Store>>& stores_;
  fs::path copy_;
  ReadOptions options_;
  Masks masks_{options_.masked, config_.tolerance};
  Relay relay_{options_.workspace_path};
  std::map<std::size_t, std::unique_ptr<Reader>> readers_;
};

}  // namespace

struct TargetSet::Parts {
  Config config;
  std::vector<std::unique_ptr<Store>> stores;
  std::vector<Server*> servers;

  Look look(const fs::path& copy, const ReadOptions& options = {}) const { return {config, stores, copy, options}; }
};

TargetSet::TargetSet(const Config& config, const fs::path& scratch, const ServerContext& context)
    : parts_(new Parts{config}) {
  std::set<std::string> labels;
  for (const TargetSpec& spec : config.targets) {
    const fs::path folder = scratch / std::to_string(parts_->stores.size());
    fs::create_directories(folder);
    Store& store = *parts_->stores.emplace_back(make_store(spec, {folder, context}));
    if (!labels.insert(store.label()).second) throw UsageError("two targets are both named " + store.label());
    if (store.server() != nullptr) parts_->servers.push_back(store.server());
  }
}

TargetSet::~TargetSet() = default;

FileRole TargetSet::role_of(const std::string& path) const {
  FileRole role = FileRole::None;  // A database may lie inside a folder of files.
  for (const auto& store : parts_->stores) role = std::max(role, store->role_of(path));
  return role;
}

std::string TargetSet::store_of(const std::string& path) const {
  for (const auto& store : parts_->stores) {
    if (store->role_of(path) > FileRole::Data) return store->paths().front();
  }
  return {};
}

std::vector<std::string> TargetSet::paths() const {
  std::set<std::string> needed;
  for (const auto& store : parts_->stores) {
    for (std::string& path : store->paths()) needed.insert(std::move(path));
  }
  Names outermost;
  for (const std::string& path : needed) {
    const auto holds = [&](const std::string& folder) { return folder == "." || is_within(path, folder); };
    if (std::ranges::none_of(outermost, holds)) outermost.push_back(path);
  }
  return outermost;
}

const std::vector<Server*>& TargetSet::servers() const { return parts_->servers; }

State TargetSet::read(const fs::path& copy, const ReadOptions& options) {
  State state;
  try {
    Look look = parts_->look(copy, options);
    look.read_tables(state);
    for (const auto& [name, sql] : parts_->config.metrics) look.read_metric(name, state);
    if (!parts_->config.watermark.empty()) look.read_watermark(state);
  } catch (const Unreadable& error) {
    state.unreadable = error.what();
    state.whole = DigestBuilder().add(state.whole).add(*state.unreadable).finish();
  }
  return state;
}

void TargetSet::scan(const fs::path& copy, const std::string& relation, const ReadOptions& options,
                     const RowVisitor& visit, const RowSieve& sieve) {
  parts_->look(copy, options).scan(relation, visit, sieve);
}

std::vector<std::string> TargetSet::key_of(const fs::path& copy, const std::string& relation) {
  Names key;
  parts_->look(copy).with_table(relation, [&](Reader&, const Table& table, const Names&) { key = table.key; });
  return key;
}

std::shared_ptr<const KnownSchema> TargetSet::schema(const fs::path& copy) {
  auto known = std::make_shared<KnownSchema>();
  Look look = parts_->look(copy);
  for (std::size_t target = 0; target < parts_->stores.size(); ++target)
    look.in_target(target, [&](Reader& reader) { known->tables.push_back(reader.tables()); });
  return known;
}

std::unique_ptr<CrashView> TargetSet::follow(const fs::path& workspace) const {
  std::vector<std::unique_ptr<CrashView>> views;
  for (const auto& store : parts_->stores) {
    if (auto view = store->follow(workspace)) views.push_back(std::move(view));
  }
  return std::make_unique<JointView>(std::move(views));
}

}  // namespace rerunproof
