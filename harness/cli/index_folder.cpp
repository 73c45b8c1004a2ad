#include "cli/index_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/console.h"
#include "cli/pipelines.h"
#include "cli/publish_report.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/render/index_formats.h"
#include "reports/safe_text.h"
#include "support/cancellation.h"
#include "support/files.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kLargestIndex = 16 << 20;

// A folder that serves as the baseline of several pipelines. One that has only their reports does too.
class BaselineFolder {
 public:
  BaselineFolder(fs::path folder, const std::vector<IndexedPipeline>& running)
      : folder_(std::move(folder)), listed_(pipelines_listed_in(folder_)), running_(running) {}

  // Empty if the baseline has none for it.
  std::string report_of(const IndexedPipeline& pipeline) const {
    const IndexedPipeline* entry = entry_for(pipeline);
    if (entry == nullptr && std::ranges::count(listed_, pipeline.name, &IndexedPipeline::name) > 0) return "";
    const fs::path own = folder_ / (entry != nullptr ? entry->name : pipeline.name);
    const bool has_one =
        (entry != nullptr && entry->error.empty()) || is_taken(own / kReportFile) || is_taken(own / kKeptBaselineFile);
    return has_one ? (own / kReportFile).string() : "";
  }

  bool has_an_index() const { return !listed_.empty(); }

  std::vector<std::string> dropped() const {
    std::vector<std::string> configs;
    for (const IndexedPipeline& entry : listed_) {
      if (std::ranges::none_of(running_, [&](const IndexedPipeline& each) { return entry_for(each) == &entry; }))
        configs.push_back(entry.config);
    }
    return configs;
  }

 private:
  // A config that has moved is known by its name, unless the one that had that name is still there.
  const IndexedPipeline* entry_for(const IndexedPipeline& pipeline) const {
    auto entry = std::ranges::find(listed_, pipeline.config, &IndexedPipeline::config);
    if (entry != listed_.end()) return &*entry;
    entry = std::ranges::find(listed_, pipeline.name, &IndexedPipeline::name);
    return entry == listed_.end() || is_taken(entry->config) ? nullptr : &*entry;
  }

  fs::path folder_;
  std::vector<IndexedPipeline> listed_;
  const std::vector<IndexedPipeline>& running_;
};

bool is_a_folder(const std::string& path) {
  std::error_code absent;
  return fs::is_directory(path, absent);
}

}  // namespace

std::vector<IndexedPipeline> pipelines_listed_in(const fs::path& folder) {
  const fs::path file = folder / kIndexFile;
  if (!is_taken(file) || (is_taken(folder / kReportFile) && !is_own_file(file))) return {};
  return parse_index(read_file(file, kLargestIndex), file);
}

OutputOptions with_baseline_of(const std::string& config, OutputOptions options) {
  if (!is_a_folder(options.baseline)) return options;
  const std::vector<IndexedPipeline> running = config.empty() ? std::vector<IndexedPipeline>() : pipelines_in({config});
  const BaselineFolder baseline(options.baseline, running);
  options.baseline = baseline.has_an_index() && !running.empty() ? baseline.report_of(running.front())
                                                                 : (fs::path(options.baseline) / kReportFile).string();
  return options;
}

IndexFolder::IndexFolder(OutputOptions options, std::vector<IndexedPipeline> pipelines,
                         const std::vector<std::string>& inputs)
    : options_(std::move(options)),
      index_{.harness_version = RERUNPROOF_VERSION, .pipelines = std::move(pipelines), .baseline = options_.baseline} {
  std::optional<BaselineFolder> baseline;
  if (is_a_folder(options_.baseline)) {
    index_.dropped = baseline.emplace(options_.baseline, index_.pipelines).dropped();
  }
  for (const IndexedPipeline& pipeline : index_.pipelines) {
    OutputOptions& own = outputs_.emplace_back(options_);
    own.out = fs::path(options_.out) / pipeline.name;
    own.baseline = baseline ? baseline->report_of(pipeline) : "";
  }
  options_.index = true;
  const auto lacks_one = [](const OutputOptions& own) { return own.baseline.empty(); };
  const bool has_a_baseline = baseline && (baseline->has_an_index() || !std::ranges::all_of(outputs_, lacks_one));
  remove_old_verdict(options_);
  if (!options_.baseline.empty() && !has_a_baseline) {
    throw UsageError(printable(options_.baseline) +
                     ": the baseline of several pipelines is the folder that such a run wrote with --out");
  }
  require_room(options_);
  for (const OutputOptions& own : outputs_) remove_old_verdict(own, inputs);
}

void IndexFolder::settle(std::size_t pipeline, const std::function<void()>& publish) {
  IndexedPipeline& own = index_.pipelines.at(pipeline);
  throw_if_cancelled();
  print(without_log_commands(printable(
            fmt::format("== {} ({} of {})", without_secrets(own.config), pipeline + 1, index_.pipelines.size()))) +
        "\n");
  try {
    publish();
    own.report = load_report(fs::path(outputs_.at(pipeline).out) / kReportFile);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    own.error = without_secrets(error.what());
    own.is_broken = dynamic_cast<const UsageError*>(&error) != nullptr;
    for (const std::string& line : split(own.error, '\n'))
      fmt::print(stderr, "rerunproof: {}\n", without_log_commands(printable(line)));
  }
  print("\n");
}

int IndexFolder::publish() const {
  require_room(options_);  // A file may have appeared during the run.
  const fs::path folder = options_.out;
  write_file(folder / kIndexFile, render_index_json(index_));
  write_file(folder / kIndexPage, render_index_html(index_));
  write_file(folder / "junit.xml", render_index_junit(index_));
  write_file(folder / "summary.md", render_index_markdown(index_));
  print(render_index_terminal(index_, folder / kIndexPage));
  return exit_status(verdict_of(index_));
}

}  // namespace rerunproof::cli
