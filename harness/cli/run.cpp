#include <fmt/core.h>

#include <charconv>
#include <memory>

#include "cli/command.h"
#include "cli/effort.h"
#include "cli/index_folder.h"
#include "cli/pipelines.h"
#include "cli/several.h"
#include "model/error.h"
#include "reports/wording.h"

namespace rerunproof::cli {
namespace {

constexpr unsigned long kMostShards = 10000;

struct RunArguments {
  std::vector<std::string> configs;
  CaseProject source;
  OutputOptions output;
  Effort effort;
  std::vector<std::string> skip;
  std::vector<std::string> require;
  std::string shard;
  std::string depth;
  std::string cache;
  bool exhaustive = false;
  bool fail_fast = false;
  bool keep = false;
  bool no_strict = false;
};

Shard shard_in(const std::string& text) {
  Shard shard;
  const char* end = text.data() + text.size();
  const auto index = std::from_chars(text.data(), end, shard.index);
  const bool has_slash = index.ec == std::errc() && index.ptr != end && *index.ptr == '/';
  const auto count = has_slash ? std::from_chars(index.ptr + 1, end, shard.count) : index;
  if (!has_slash || count.ec != std::errc() || count.ptr != end || shard.index < 1 || shard.index > shard.count ||
      shard.count > kMostShards) {
    throw UsageError(
        fmt::format("--shard takes I/N, such as 2/4, with I from 1 to N and N up to {}; not {}", kMostShards, text));
  }
  return shard;
}

Depth depth_of(const RunArguments& given, const Config& config) {
  if (given.depth.empty()) {
    if (given.exhaustive) return Depth::Full;
    if (config.depth) return *config.depth;
    // At another depth, a finding that the baseline never looked for would seem new, and one of its own fixed.
    if (const auto baseline = load_baseline(given.output); baseline && !stopped_before_checks(*baseline))
      return baseline->coverage.quick ? Depth::Quick : baseline->coverage.light ? Depth::Light : Depth::Full;
    // Shards must agree on a plan, whatever the speed of their machines.
    return given.shard.empty() ? Depth::ByPace : Depth::Full;
  }
  if (given.depth == "full") return Depth::Full;
  if (given.depth != "light" && given.depth != "quick")
    throw UsageError("--depth takes full, light or quick, not " + given.depth);
  if (given.exhaustive)
    throw UsageError("--exhaustive strikes every point, so it cannot go with --depth " + given.depth);
  return given.depth == "light" ? Depth::Light : Depth::Quick;
}

ProofOptions options_of(const RunArguments& given) {
  ProofOptions options = proof_options_for(given.effort);
  options.skip = ids_in(given.skip);
  options.require = ids_in(given.require);
  options.plan.exhaustive = given.exhaustive;
  options.confirms_at_once = given.fail_fast;
  if (!given.shard.empty()) options.shard = shard_in(given.shard);
  if (given.keep) options.keep_in = std::filesystem::path(given.output.out) / kWorkspacesFolder;
  return options;
}

CaseProject source_of(CaseProject source) {
  if (source.command.empty() && source.targets.empty()) {
    if (source.path.empty() && !std::filesystem::exists(kDefaultConfig)) {
      throw UsageError(
          fmt::format("there is no {} here. Name a config, write one with `rerunproof init`, or give the "
                      "pipeline directly: rerunproof run --target app.db -- COMMAND",
                      kDefaultConfig));
    }
    if (source.path.empty()) source.path = kDefaultConfig;
    if (std::filesystem::is_directory(source.path)) source.path = std::filesystem::path(source.path) / kDefaultConfig;
    return source;
  }
  if (source.targets.empty()) throw UsageError("name what the command writes with --target, before the --");
  if (source.command.empty()) throw UsageError("--target needs the pipeline's command, after --");
  if (!source.path.empty()) throw UsageError("give either a config, or --target and a command; not both");
  source.path = std::filesystem::current_path();
  return source;
}

PlannedRun plan_run(RunArguments given, const std::string& config, const OutputOptions& output) {
  given.source.path = config;
  given.output = output;
  ProofOptions options = options_of(given);
  if (given.no_strict && given.output.strict) throw UsageError("give either --strict or --no-strict; not both");
  Project project = open_project(source_of(given.source), check_ids());
  if (given.no_strict) project.config.strict = false;
  options.depth = depth_of(given, project.config);
  return {std::move(project), std::move(options)};
}

int run(const RunArguments& given) {
  const RunChoices choices = {.fail_fast = given.fail_fast, .cache = given.cache};
  const bool has_a_command = !given.source.command.empty() || !given.source.targets.empty();
  if (!has_a_command && names_several_pipelines(given.configs))
    return run_several(given.configs, given.output, options_of(given).budget, choices,
                       std::bind_front(plan_run, given));
  const std::string config = given.configs.empty() ? "" : given.configs.front();
  const OutputOptions output =
      with_baseline_of(config.empty() && !has_a_command ? kDefaultConfig : config, given.output);
  remove_old_verdict(output);
  const PlannedRun planned = plan_run(given, config, output);
  return publish_report(run_project(planned.project, planned.options, output, choices), output);
}

}  // namespace

Action declare_run(Arguments& arguments) {
  const auto given = std::make_shared<RunArguments>();
  arguments.list("CONFIG", given->configs, "The configs, or their folders; by default ./rerunproof.yaml");
  arguments.list("--target", given->source.targets,
                 "With no config: what the command writes, as a path or KIND:LOCATION");
  arguments.text("--out", given->output.out, "The folder for the report and the saved cases");
  declare_effort(arguments, given->effort, ProofOptions().plan.cases);
  arguments.list("--skip", given->skip, "Leave out these checks");
  arguments.list("--require", given->require, "Exit 3 if one of these checks cannot run");
  arguments.text("--depth", given->depth, "How much is tried: full, light or quick. It outranks the config's depth");
  arguments.flag("--exhaustive", given->exhaustive, "Strike every point with a real fault, and retry each");
  arguments.flag("--fail-fast", given->fail_fast, "Stop at the first finding that fails the run");
  arguments.text("--cache", given->cache, "A folder of verdicts, each reused while nothing that it rests on changes");
  arguments.text("--shard", given->shard, "Do only part I of N, as I/N; join the parts with merge");
  arguments.text("--baseline", given->output.baseline, "A report.json or an output folder whose findings are known");
  arguments.list("--ignore", given->source.ignore,
                 "Do not compare this relation or relation.column; * matches any text");
  arguments.flag("--strict", given->output.strict, "Exit 3 on a blind spot, even if the config says strict: false");
  arguments.flag("--no-strict", given->no_strict, "Name blind spots, but pass in spite of them");
  arguments.flag("--redact", given->output.redact, "Drop cell values and the pipeline's output from the report");
  arguments.flag("--keep", given->keep, "Keep each finding's last workspace in the output folder");
  arguments.trailing_command(given->source.command);
  return [given] { return run(*given); };
}

}  // namespace rerunproof::cli
