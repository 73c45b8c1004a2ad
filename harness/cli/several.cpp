#include "cli/several.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/index_folder.h"
#include "cli/pipelines.h"
#include "model/error.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

// Which of the pipelines will take time. It also refuses, before any run, to put the index among anyone's data.
std::vector<bool> survey(const IndexFolder& folder, const std::string& cache, const RunPlanner& plan) {
  std::vector<bool> must_run;
  for (std::size_t index = 0; index < folder.pipelines().size(); ++index) {
    std::optional<PlannedRun> run;
    try {
      run = plan(folder.pipelines()[index].config, folder.options_of(index));
    } catch (const std::runtime_error&) {
      // It is reported when its turn comes.
    }
    if (run) require_apart_from_data(folder.options(), run->project.config);
    must_run.push_back(run && !is_cached(run->project, run->options, folder.options_of(index), cache));
  }
  return must_run;
}

std::vector<std::string> names_in_order(const std::vector<IndexedPipeline>& pipelines) {
  std::vector<std::string> names;
  for (const IndexedPipeline& pipeline : pipelines) names.push_back(pipeline.name);
  std::ranges::sort(names);
  return names;
}

struct ShardFolder {
  fs::path folder;
  std::vector<IndexedPipeline> pipelines;  // None if it is the shard of one pipeline.
};

// One that has no report of that pipeline passes its error on.
std::string report_in(const ShardFolder& shard, const std::string& name) {
  const IndexedPipeline& own = *std::ranges::find(shard.pipelines, name, &IndexedPipeline::name);
  if (own.is_broken) throw UsageError(own.error);
  if (!own.error.empty()) throw Doubt(own.error);
  return shard.folder / name / kReportFile;
}

}  // namespace

int run_several(const std::vector<std::string>& paths, const OutputOptions& output, std::optional<Duration> budget,
                const RunChoices& choices, const RunPlanner& plan) {
  const auto started = std::chrono::steady_clock::now();
  IndexFolder folder(output, pipelines_in(paths));
  const std::vector<bool> must_run = survey(folder, budget ? choices.cache : "", plan);
  const auto sharing = std::ranges::count(must_run, true);
  auto left_to_run = sharing;
  bool has_failed = false;
  for (std::size_t index = 0; index < must_run.size(); ++index) {
    folder.settle(index, [&] {
      if (has_failed && choices.fail_fast) throw Doubt("it was not run, since --fail-fast stopped at another pipeline");
      const OutputOptions& own = folder.options_of(index);
      PlannedRun run = plan(folder.pipelines()[index].config, own);
      if (budget) {
        const auto spent = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - started);
        run.options.budget = share_of_budget(*budget, spent, sharing, left_to_run);
      }
      publish_report(run_project(run.project, run.options, own, choices), own);
    });
    has_failed = has_failed || verdict_of(folder.pipelines()[index]) == IndexVerdict::Fail;
    left_to_run -= must_run[index] ? 1 : 0;
  }
  return folder.publish();
}

int merge_one_or_several(const std::vector<std::string>& shards, const OutputOptions& output,
                         const ShardMerger& merge) {
  std::vector<ShardFolder> folders;
  std::vector<std::string> reports;
  for (const fs::path given : shards) {
    std::error_code absent;
    const bool is_index = given.filename() == kIndexFile;
    const fs::path folder = is_index ? given.parent_path() : given;
    const bool is_folder = is_index || fs::is_directory(given, absent);
    const ShardFolder& shard = folders.emplace_back(
        ShardFolder{folder, is_folder ? pipelines_listed_in(folder) : std::vector<IndexedPipeline>()});
    if (shard.pipelines.empty()) reports.push_back(is_folder && !is_index ? folder / kReportFile : given);
    for (const IndexedPipeline& pipeline : shard.pipelines) reports.push_back(folder / pipeline.name / kReportFile);
  }
  const auto first = std::ranges::find_if(folders, [](const ShardFolder& shard) { return !shard.pipelines.empty(); });
  if (first == folders.end()) return merge(reports, with_baseline_of("", output));

  std::vector<IndexedPipeline> pipelines;
  for (const IndexedPipeline& pipeline : first->pipelines) pipelines.push_back({pipeline.name, pipeline.config});
  IndexFolder folder(output, pipelines, reports);
  for (const ShardFolder& shard : folders) {
    if (names_in_order(shard.pipelines) == names_in_order(pipelines)) continue;
    throw UsageError(
        printable(fmt::format("{}: does not hold the same pipelines as {}; give every shard the same configs",
                              shard.folder.string(), first->folder.string())));
  }
  for (std::size_t index = 0; index < pipelines.size(); ++index) {
    folder.settle(index, [&] {
      std::vector<std::string> own;
      for (const ShardFolder& shard : folders) own.push_back(report_in(shard, pipelines[index].name));
      merge(own, folder.options_of(index));
    });
  }
  return folder.publish();
}

}  // namespace rerunproof::cli
