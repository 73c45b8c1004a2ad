#include "setup/source_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/exec/databases.h"
#include "engine/exec/process_executor.h"
#include "engine/exec/table_rows.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "scenarios/records/cut/scale.h"
#include "scenarios/records/learn/samples.h"
#include "setup/dbt_sources.h"
#include "setup/project_text.h"
#include "setup/source_columns.h"
#include "stores/table_formats.h"

namespace rerunproof {
namespace {

// Each costs up to three runs.
constexpr std::size_t kMostTablesTried = 16;

struct FilledTable {
  const SqlDatabase* database;
  std::string name;

  auto operator<=>(const FilledTable&) const = default;
};
using FilledTables = std::set<FilledTable>;

std::vector<TargetSpec> databases_only_read(const Config& config, const Survey& survey) {
  std::vector<TargetSpec> files;
  for (const std::string& path : survey.read) {
    if (is_within(path, "..") || std::ranges::count(config.targets, path, &TargetSpec::location) > 0) continue;
    const TargetKind* kind = find_target_kind(file_kind_of(std::filesystem::path(config.folder) / path));
    if (kind != nullptr && kind->is_database_file()) files.push_back({kind->name, path});
  }
  return files;
}

// The tables that hold rows before the first run, and what the pipeline makes of a world without some of them.
class TableTrials {
 public:
  TableTrials(Executor& executor, const Survey& survey)
      : executor_(executor),
        snapshot_(executor.snapshot()),
        files_(databases_only_read(snapshot_.config, survey)),
        databases_(snapshot_.config, snapshot_.store, files_),
        start_(snapshot_.config.setup ? run(*snapshot_.first_world, Stage::Setup).after : snapshot_.first_world) {
    for (const SqlDatabase& database : databases_.all()) {
      databases_.read(snapshot_.layout, *start_, database, [&](const std::vector<SqlTable>& tables) {
        for (const SqlTable& table : tables) {
          if (table.count() > 0) filled_.insert({&database, table.name});
        }
      });
    }
  }

  const FilledTables& filled() const { return filled_; }

  // Nothing if the run fails.
  const std::optional<State>& state_without(const FilledTables& emptied) {
    const auto [known, is_new] = states_.try_emplace(emptied);
    if (is_new) known->second = try_without(emptied);
    return known->second;
  }

  std::optional<State> try_without(const FilledTables& emptied) {
    WorldPtr world = start_;
    for (const FilledTable& each : emptied) {
      try {
        world = databases_.changed(snapshot_.layout, *world, *each.database, digest_of(each.name),
                                   [&](const auto& tables) { find_table(tables, each.name)->empty(); });
      } catch (const Doubt&) {
        return std::nullopt;  // Another table refers to its rows.
      }
    }
    const Run made = run(*world, Stage::Run);
    return made.exit.succeeded ? std::optional(executor_.read(*made.after, {})) : std::nullopt;
  }

  // Empty for a source's table.
  std::string relation_of(const FilledTable& table) const {
    if (table.database->is_source) return "";
    return snapshot_.config.targets.size() == 1 ? table.name : table.database->name + "/" + table.name;
  }

  // Of those in the database that has the most of them, which becomes that of the draft's `cut`.
  std::vector<SourceTable> read(const FilledTables& wanted, Draft& draft) {
    const auto count_in = [&](const SqlDatabase& each) {
      return std::ranges::count(wanted, &each, &FilledTable::database);
    };
    source_ = &*std::ranges::max_element(databases_.all(), {}, count_in);
    std::vector<SourceTable> sources;
    databases_.read(snapshot_.layout, *start_, *source_, [&](const std::vector<SqlTable>& tables) {
      for (const SqlTable& table : tables) {
        try {
          if (wanted.contains({source_, table.name})) sources.push_back({table.name, records_of(table)});
        } catch (const UsageError& error) {
          draft.notes["cut"].push_back(fmt::format("One stays whole: {}.", error.what()));
        }
      }
    });
    return sources;
  }

  // Where the first run had nothing left to write, every database that it opened was taken for a target.
  bool is_only_read(const FilledTables& results) {
    const std::optional<State>& after = state_without(results);
    const auto is_its_own = [&](const std::string& relation) { return relation.starts_with(source_->name + "/"); };
    return snapshot_.config.targets.size() > 1 && !source_->paths.empty() && !is_within(source_->name, "..") &&
           std::ranges::count(results, source_, &FilledTable::database) == 0 &&
           std::ranges::none_of(differing_relations(executor_.read(*start_, {}), *after), is_its_own);
  }

  const std::string& source_name() const { return source_->name; }

  void name_database(CutSpec& cut) const {
    if (databases_.all().size() == 1 && files_.empty()) return;
    cut.database = source_->name;
    for (const std::vector<TargetSpec>* specs : {&files_, &snapshot_.config.targets}) {
      const auto file = std::ranges::find(*specs, source_->name, &TargetSpec::location);
      if (file != specs->end()) cut.database_kind = file->kind;
    }
  }

 private:
  Run run(const World& world, Stage stage) {
    const Invocation invocation{stage, {{"batch", snapshot_.config.batches.front().id}, {"attempt", "1"}}};
    const ReadOptions reading;
    RunRequest request{world, invocation, reading, snapshot_.config.timeout};
    request.looks_at_every_file = true;
    return executor_.run(request);
  }

  Executor& executor_;
  const Snapshot& snapshot_;
  std::vector<TargetSpec> files_;
  Databases databases_;
  WorldPtr start_;
  FilledTables filled_;
  std::map<FilledTables, std::optional<State>> states_;
  const SqlDatabase* source_ = nullptr;
};

FilledTables joined_by(FilledTables tables, const FilledTable& table) {
  tables.insert(table);
  return tables;
}

// Those that the pipeline fills again. It may do so for one only once another, such as its watermark, is empty too.
FilledTables earlier_results(TableTrials& trials, const FilledTables& tables) {
  FilledTables results;
  for (int pass = 0; pass < 2; ++pass) {
    for (const FilledTable& table : tables) {
      if (table.database->is_source || results.contains(table)) continue;
      const std::optional<State>& state = trials.state_without(joined_by(results, table));
      if (state && relation_in(*state, trials.relation_of(table)).rows > 0) results.insert(table);
    }
  }
  return results;
}

// Those without whose rows the other relations come out differently.
FilledTables tables_that_are_read(TableTrials& trials, const FilledTables& tables, const FilledTables& results) {
  const std::optional<State>& usual = trials.state_without(results);
  const std::optional<State> again = trials.try_without(results);
  if (!usual || !again) return {};
  FilledTables read;
  for (const FilledTable& table : tables) {
    if (results.contains(table)) continue;
    const std::optional<State>& state = trials.state_without(joined_by(results, table));
    const auto differs = [&](const auto& entry) {
      const auto& [name, relation] = entry;
      const Relation& other = relation_in(*state, name);
      const bool is_steady = relation.digest == relation_in(*again, name).digest;
      return name != trials.relation_of(table) &&
             (is_steady ? relation.digest != other.digest : relation.rows != other.rows);
    };
    if (!state || std::ranges::any_of(usual->relations, differs)) read.insert(table);
  }
  return read;
}

std::vector<Draft> drafts_from_trials(Draft draft, TableTrials& trials) {
  const std::string text = project_text(draft.config);
  FilledTables tables = trials.filled();
  if (tables.size() > kMostTablesTried) {
    std::erase_if(tables, [lower = lower_case(text)](const FilledTable& table) {
      return lower.find(lower_case(table.name.substr(table.name.rfind('.') + 1))) == std::string::npos;
    });
  }
  while (tables.size() > kMostTablesTried) tables.erase(*tables.rbegin());
  const FilledTables results = earlier_results(trials, tables);
  const FilledTables read = tables_that_are_read(trials, tables, results);
  if (read.empty()) return {};

  const std::vector<SourceTable> all = trials.read(read, draft);
  std::vector<TargetSpec>& targets = draft.config.targets;
  if (trials.is_only_read(results))
    std::erase_if(targets, [&](const TargetSpec& target) { return target.location == trials.source_name(); });
  for (const FilledTable& table : results)
    draft.config.start.empty.push_back(targets.size() == 1 ? table.name : trials.relation_of(table));
  if (!results.empty()) draft.notes["start"].emplace_back("The pipeline has run here before, and fills these again.");
  const Draft uncut = draft;
  const std::set<std::string> filtered = names_with_a_lower_bound(text);
  std::vector<SourceTable> sources;
  for (const SourceTable& table : all) {
    const auto child = std::ranges::find_if(all, [&](const SourceTable& other) { return refers_to(other, table); });
    if (child == all.end()) {
      sources.emplace_back(table).filtered = filtered;
    } else {
      draft.notes["cut"].push_back(fmt::format("{} stays whole, as {} refers to it.", table.name, child->name));
    }
  }
  std::vector<Draft> drafts;
  if (guess_cut(draft, sources)) drafts.push_back(draft);
  if (!results.empty()) drafts.push_back(uncut);
  return drafts;
}

std::vector<Draft> drafts_from_manifest(Draft draft, const DbtManifest& manifest, TableTrials& trials) {
  FilledTables sources = trials.filled();
  std::erase_if(sources, [&](const FilledTable& table) { return !is_dbt_source(manifest, table.name); });
  if (sources.empty()) return {};
  const std::vector<SourceTable> tables = trials.read(sources, draft);
  return with_dbt_sources(std::move(draft), manifest, tables);
}

// Source tables are of no use without their rows.
void copy_rows_too(Config& config) {
  for (TargetSpec& target : config.targets) target.server.rows = !target.server.copy.empty();
  for (SourceSpec& source : config.sources) source.server.rows = !source.server.copy.empty();
}

using Times = std::set<Instant>;

// For each column of the cut tables that holds times, those of the samples.
std::map<std::string, Times> times_in_samples(const Oracle& oracle) {
  std::map<std::string, Times> times;
  for (const BatchSpec& batch : oracle.config().batches) {
    for (const auto& [path, content] : oracle.sample_files(batch.id, records::max_sample_bytes)) {
      const records::Table table = records::read_table(batch.input + path, content, {}).value_or(records::Table());
      for (std::size_t column = 0; column < table.columns.size(); ++column) {
        Times& own = times[table.columns[column]];
        const records::Scale scale(table.records, column);
        for (const records::Record& record : table.records) {
          const auto time = scale.time() ? scale.time()->read(record.values[column].text) : std::nullopt;
          if (time) own.insert(*time - scale.time()->offset());
        }
      }
    }
  }
  return times;
}

}  // namespace

std::vector<Draft> with_source_tables(const Draft& given, const Survey& survey,
                                      const std::vector<std::string>& uncopied) {
  if (given.config.cut || given.config.batches.size() > 1 || !given.config.batches.front().input.empty()) return {};
  Draft draft = given;
  copy_rows_too(draft.config);
  const Config config = config_of(draft);
  try {
    ProcessExecutor executor(config, {1, uncopied});
    TableTrials trials(executor, survey);
    if (trials.filled().empty()) return {};
    std::vector<Draft> drafts =
        survey.dbt ? drafts_from_manifest(draft, *survey.dbt, trials) : drafts_from_trials(draft, trials);
    for (Draft& each : drafts) {
      if (each.config.cut) trials.name_database(*each.config.cut);
    }
    return drafts;
  } catch (const Doubt&) {
    return {};  // The plain draft meets the same trouble, and tells of it.
  }
}

bool is_a_cut_table(const std::string& relation, const Config& config) {
  if (!config.cut) return false;
  const std::string& database = config.cut->database;
  const bool is_a_source =
      !databases_beside_targets(config).empty() || std::ranges::count(config.sources, database, &SourceSpec::name) > 0;
  return !is_a_source && std::ranges::any_of(config.cut->tables, [&](const auto& table) {
    if (config.targets.size() == 1) return relation == table.first;
    return database.empty() ? relation.ends_with("/" + table.first) : relation == database + "/" + table.first;
  });
}

void ignore_copies_of_load_columns(Draft& draft, const Oracle& oracle) {
  const std::optional<CutSpec>& cut = draft.config.cut;
  if (!cut || cut->load.empty()) return;
  const std::map<std::string, Times> sampled = times_in_samples(oracle);
  const auto is_only_of_loads = [&](const Times& times) {
    bool is_of_a_load = false;
    for (const auto& [name, own] : sampled) {
      if (times.empty() || !std::ranges::includes(own, times)) continue;
      if (std::ranges::count(cut->load, name) == 0) return false;
      is_of_a_load = true;
    }
    return is_of_a_load;
  };
  const State& state = *oracle.clean_run().last_state();
  for (const auto& [name, relation] : state.relations) {
    // A watermark ends at the same value in every order.
    if (relation.is_metric || relation.rows < 2 || records::has_word(name, {"watermark", "watermarks"})) continue;
    std::map<std::string, Times> times;
    oracle.scan(state, name, [&](const std::vector<std::string>& columns, const Row& row) {
      for (std::size_t cell = 0; cell < row.size(); ++cell) {
        const auto time = row[cell].kind == CellKind::Text ? parse_instant(row[cell].text) : std::nullopt;
        if (time) times[columns[cell]].insert(*time);
      }
    });
    for (const std::string& column : relation.columns) {
      if (sampled.contains(column) || relation.clocks.contains(column) ||
          draft.config.volatiles.contains(name + "." + column))
        continue;
      if (is_named_like_a_load(column, times.contains(column)) || is_only_of_loads(times[column]))
        draft.config.ignore.emplace(name + "." + column, "it holds a load column, which follows the order of delivery");
    }
  }
}

}  // namespace rerunproof
