#include "setup/survey.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/exec/failed_run.h"
#include "engine/exec/layout.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "model/urls.h"
#include "scenarios/narration.h"
#include "setup/bucket_guess.h"
#include "setup/input_files.h"
#include "setup/project_text.h"
#include "setup/server_guess.h"
#include "stores/table_formats.h"
#include "support/files.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using Names = std::vector<std::string>;

std::string database_kind(const fs::path& file) {
  const TargetKind* kind = find_target_kind(file_kind_of(file));
  return kind != nullptr && (kind->is_database_file() || kind->names_files_anywhere) ? kind->name : "";
}

// Loosely, as the file's content decides.
bool is_named_like_a_database(const std::string& path) {
  const std::string extension = fs::path(lower_case(path)).extension();
  return std::ranges::any_of(all_target_kinds(), [&](const TargetKind& kind) {
    return kind.is_database_file() &&
           std::ranges::any_of(kind.extensions, [&](const std::string& each) { return extension.starts_with(each); });
  });
}

std::vector<TargetSpec> databases_among(const Names& paths, const fs::path& workspace) {
  std::vector<TargetSpec> databases;
  for (const std::string& path : paths) {
    if (const std::string kind = database_kind(workspace / path); !kind.empty()) databases.push_back({kind, path});
  }
  return databases;
}

std::vector<TargetSpec> tables_above(const Names& paths, const fs::path& workspace) {
  std::set<fs::path> folders;
  for (const std::string& path : paths) {
    for (fs::path folder = fs::path(path).parent_path(); !folder.empty() && folder.filename() != "..";) {
      folders.insert(folder);
      folder = folder.parent_path();
    }
  }
  std::vector<TargetSpec> tables;
  for (const fs::path& folder : folders) {
    if (const std::string kind = table_kind_of(workspace / folder); !kind.empty()) tables.push_back({kind, folder});
  }
  return tables;
}

// Outside the folder, hidden files are tools' own settings and caches, and temporary ones are no results. But
// PyIceberg's own guide keeps its catalog in /tmp.
Names files_written(const Layout& layout, const Tree& before, const Tree& after, const fs::path& workspace) {
  Names written;
  for_each_difference(before, after, [&](const std::string& in_tree, const Tree& /*from*/, const Tree& to) {
    const std::string path = layout.paths().name_in_tree(in_tree);
    const bool is_noise =
        path.starts_with('/') && (path.find("/.") != std::string::npos || layout.zone_of(path) == Zone::Private);
    if (to.kind() != Tree::Kind::File || Paths::is_mark(in_tree)) return;
    const std::string relative = layout.paths().relative(path);
    if (!is_noise || is_an_object(path) ||
        (is_named_like_a_database(path) && database_kind(workspace / relative) == "iceberg"))
      written.push_back(relative);
  });
  // A project that has run before may write its results again, byte for byte.
  for_each_new_time(layout.paths().workspace_of(before), layout.paths().workspace_of(after),
                    [&](const std::string& path) {
                      if (has_a_data_extension(path)) written.push_back(path);
                    });
  return written;
}

// A pipeline that has loaded this batch already may not touch its database at all.
Names files_named_like_databases(const Tree& workspace) {
  Names paths;
  workspace.for_each_file([&](const std::string& path, const Tree& file) {
    const bool fits = is_named_like_a_database(path);
    if (fits && file.kind() == Tree::Kind::File && ("/" + path).find("/.") == std::string::npos) paths.push_back(path);
  });
  return paths;
}

// The project may lie in a subfolder, and its target folder may have any name.
void read_dbt_output(Survey& survey, const fs::path& workspace) {
  for (const fs::path path : survey.written) {
    const fs::path folder = path.parent_path();
    if (path.filename() != "manifest.json" || folder.empty()) continue;
    if (!fs::exists(workspace / folder.parent_path() / "dbt_project.yml")) continue;
    survey.dbt = read_dbt_manifest(workspace / path, path);
    survey.dbt_output = folder;
    return;
  }
}

Run try_once(Executor& executor, const World& world, Stage stage) {
  const Config& config = executor.snapshot().config;
  Invocation invocation{stage};
  if (stage == Stage::Run) invocation.values = {{"batch", config.batches.front().id}, {"attempt", "1"}};
  const ReadOptions reading;
  RunRequest request{world, invocation, reading, config.timeout};
  request.looks_at_every_file = true;
  request.takes_footprint = stage == Stage::Run;
  return executor.run(request);
}

Run run_once(Executor& executor, const World& world, Stage stage) {
  Run run = try_once(executor, world, stage);
  if (run.exit.succeeded) return run;
  throw FailedRun((stage == Stage::Run ? "the command" : "--setup") + (" failed (" + describe(run.exit) + ")"),
                  run.exit.output, executor.notes());
}

TouchedFile touched_file(const Snapshot& snapshot, const std::string& path, const Tree& file) {
  return {path, file.size(), [&snapshot, file] { return read_content(*snapshot.store, file); }};
}

// The results of earlier runs lie in the same tables as this one's, or are named as its are.
void drop_earlier_results(std::vector<TouchedFile>& files, const Survey& survey) {
  const auto shape_of = [](const std::string& path) {
    std::string shape = without_stamps(path);
    std::erase_if(shape, [](char letter) { return letter >= '0' && letter <= '9'; });
    return shape;
  };
  std::set<std::string> shapes;
  for (const std::string& path : survey.written) shapes.insert(shape_of(path));
  std::erase_if(files, [&](const TouchedFile& file) {
    const auto holds_it = [&](const TargetSpec& table) { return is_within(file.path, table.location); };
    return shapes.contains(shape_of(file.path)) || std::ranges::any_of(survey.tables, holds_it);
  });
}

void add_files(Survey& survey, const Snapshot& snapshot, const Tree& before, const Run& run) {
  const Paths& paths = snapshot.layout.paths();
  const auto asked = [&](const std::string& path, Aspect aspect) {
    return run.footprint->has(paths.absolute(paths.name(path)), aspect);
  };
  std::vector<TouchedFile> read, passed_over;
  std::map<std::string, Digest> taken;
  paths.workspace_of(before).for_each_file([&](const std::string& path, const Tree& file) {
    const Tree now = paths.workspace_of(run.after->tree).at(path);
    if (file.kind() != Tree::Kind::File ||
        (now && (now.digest() != file.digest() || now.modified() != file.modified())))
      return;
    if (asked(path, Aspect::Content)) {
      read.push_back(touched_file(snapshot, path, file));
      if (!now) taken[path] = file.digest();
    } else if (now && path.find('/') != std::string::npos && run.footprint->lists(paths.absolute(path))) {
      passed_over.push_back(touched_file(snapshot, path, file));
    }
  });
  for (const std::string& path : files_around(snapshot.config.folder)) {
    const fs::path real = paths.absolute(paths.name(path));
    if (asked(path, Aspect::Content) && std::ranges::count(survey.written, path) == 0)
      read.push_back({path, fs::file_size(real), [real] { return read_file(real); }});
  }
  for (const TouchedFile& file : read) survey.read.push_back(file.path);
  drop_earlier_results(read, survey);
  survey.inputs = data_among(read, survey.written);
  // A pipeline that has loaded all of its inbox only lists it.
  std::erase_if(passed_over, [](const TouchedFile& file) { return !has_a_data_extension(file.path); });
  if (survey.inputs.empty() && std::ranges::none_of(survey.written, has_a_data_extension))
    survey.inputs = data_among(passed_over, {});
  std::erase_if(taken, [&](const auto& entry) { return std::ranges::count(survey.inputs, entry.first) == 0; });
  survey.takes_inputs_away = !taken.empty();

  for (const std::string& path : survey.written) {
    const Tree file = run.after->tree.at(paths.in_tree(paths.name(path)));
    const bool is_put_away = std::ranges::any_of(taken, [&](const auto& each) { return each.second == file.digest(); });
    // JSON that it looked for first is its own state.
    const bool is_export = path.ends_with(".json") && !asked(path, Aspect::Content) && !asked(path, Aspect::Size) &&
                           surely_holds_records(touched_file(snapshot, path, file));
    if (!is_put_away && (has_a_data_extension(path) || is_export)) survey.exported.insert(path);
  }
}

// A listing alone proves little, since Python lists its script's folder. But a pipeline that finds its files by one
// does not ask for them by name once they are gone.
std::set<std::string> inboxes_of(const Survey& survey, Executor& executor, const World& before, const Run& run) {
  const Layout& layout = executor.snapshot().layout;
  const Paths& paths = layout.paths();
  std::set<std::string> inboxes, entries;
  for (const std::string& input : survey.inputs) {
    bool is_nearest = true;
    for (fs::path entry = input; !entry.empty() && !input.starts_with(".."); entry = entry.parent_path()) {
      const bool may_vary =
          entry == input || entry.filename().string().find_first_of("0123456789") != std::string::npos;
      if (!may_vary || !run.footprint->lists(paths.absolute(entry))) continue;
      inboxes.insert(entry.parent_path());
      if (std::exchange(is_nearest, false)) entries.insert(entry);
    }
  }
  if (entries.empty()) return {};
  Tree tree = before.tree;
  for (const std::string& entry : entries) tree = tree.with(paths.in_tree(entry), {});
  const Run without = try_once(executor, layout.successor(before, tree, before.time_marks), Stage::Run);
  for (const fs::path entry : entries) {
    const auto asked = [&](Aspect aspect) { return without.footprint->has(paths.absolute(entry), aspect); };
    if (asked(Aspect::Name) || asked(Aspect::Size) || asked(Aspect::Content)) inboxes.erase(entry.parent_path());
  }
  return inboxes;
}

void add_servers(Survey& survey, Executor& executor, const World& before, const World& after) {
  if (!executor.snapshot().has_servers) return;
  const std::vector<TargetSpec>& targets = executor.snapshot().config.targets;
  const State prepared = executor.read(before, {});
  const State left = executor.read(after, {});
  for (const TargetSpec& target : targets) {
    if (!kind_of(target).is_server()) continue;
    const auto has_any = [&](const Names& relations) {
      const auto is_its_own = [&](const std::string& name) { return name.starts_with(target.kind + "/"); };
      return targets.size() == 1 ? !relations.empty() : std::ranges::any_of(relations, is_its_own);
    };
    const bool had_a_client = executor.notes().used_servers().contains(target.kind);
    survey.servers.emplace_back(target, has_any(differing_relations(prepared, left)) ? ServerUse::Run
                                        : has_any(differing_relations({}, prepared)) ? ServerUse::Setup
                                        : had_a_client                               ? ServerUse::Client
                                                                                     : ServerUse::None);
  }
}

}  // namespace

Survey survey_run(Executor& executor) {
  const Snapshot& snapshot = executor.snapshot();
  const WorldPtr before =
      snapshot.config.setup ? run_once(executor, *snapshot.first_world, Stage::Setup).after : snapshot.first_world;
  const auto started = std::chrono::steady_clock::now();
  const Run run = run_once(executor, *before, Stage::Run);

  Survey survey{.took = std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - started)};
  const TempFolder scratch;
  Folder copy(snapshot.store, scratch.path() / "world");
  copy.restore(run.after->tree);
  const fs::path workspace = copy.root() / snapshot.layout.paths().in_tree(".");
  survey.written = files_written(snapshot.layout, before->tree, run.after->tree, workspace);
  survey.databases = databases_among(survey.written, workspace);
  survey.tables = tables_above(survey.written, workspace);
  add_files(survey, snapshot, before->tree, run);
  if (survey.databases.empty() && std::ranges::none_of(survey.written, has_a_data_extension)) {
    survey.databases =
        databases_among(files_named_like_databases(snapshot.layout.paths().workspace_of(run.after->tree)), workspace);
  }
  add_servers(survey, executor, *before, *run.after);
  const Tree notices = run.after->tree.at(snapshot.layout.paths().in_tree(std::string(kWebhooksFolder)));
  for (const std::string& name : notices ? notices.names() : Names()) survey.posted_to.push_back(percent_decoded(name));
  FailedRun failure("the command left no data", run.exit.output, executor.notes());
  if (failure.next_step.empty()) failure.next_step = advice_on_tables(snapshot.config, executor.notes());
  if (!failure.next_step.empty()) survey.failure = failure;
  read_dbt_output(survey, workspace);
  survey.inboxes = inboxes_of(survey, executor, *before, run);
  return survey;
}

}  // namespace rerunproof
