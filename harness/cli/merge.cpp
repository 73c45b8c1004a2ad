#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "cli/case_folder.h"
#include "cli/command.h"
#include "cli/several.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/gate/merge.h"
#include "reports/safe_text.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace {

namespace fs = std::filesystem;

struct MergeOptions {
  std::vector<std::string> files;
  OutputOptions output;
};

// Each finding's `case_file` becomes a path from here, or is empty if the case did not come with the report.
ShardReport load_shard(const std::string& file) {
  ShardReport shard{file, load_report(file)};
  const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
  for (CheckResult& check : shard.report.checks) {
    for (Finding& finding : check.findings) {
      if (finding.case_file.empty()) continue;
      std::error_code error;
      const fs::path source = fs::weakly_canonical(folder / finding.case_file, error);
      if (error || !is_within(source.string(), folder.string())) {
        throw UsageError(
            printable(fmt::format("{}: the case {} is not inside the report's folder", file, finding.case_file)));
      }
      finding.case_file = fs::is_regular_file(source, error) ? source.string() : "";
    }
  }
  return shard;
}

// A case names its project by a path from its own folder. A shard's folder that came from another machine may not be
// where it was written; the path is then kept, which is right if the shard and the merge had the same --out.
SavedCase moved_case(const fs::path& source, const fs::path& new_folder) {
  SavedCase saved = case_from_json(read_file(source), source);
  const fs::path project = load_case(source).project.path;
  std::error_code error;
  if (fs::exists(project, error)) saved.project.path = project.lexically_relative(new_folder);
  return saved;
}

// Whether a case may be written there: the name is free, or holds an earlier case of the same finding.
bool has_room_for(const SavedCase& saved, const fs::path& file) {
  if (!fs::exists(fs::symlink_status(file))) return true;
  try {
    const SavedCase old = load_case(file);
    return old.check == saved.check && old.finding == saved.finding;
  } catch (const UsageError&) {
    return false;
  }
}

// Every shard numbers its cases from 1, so they get new names. All are read before any is written, so that a bad one
// stops the merge with nothing changed.
void adopt_cases(Report& report, const fs::path& out, bool is_redacted) {
  const fs::path case_folder = fs::weakly_canonical(fs::absolute(out) / kCasesFolder);
  std::map<std::string, SavedCase> adopted;
  SecretReferences references(fs::current_path());  // An earlier release saved secrets as they were.
  for (CheckResult& check : report.checks) {
    for (Finding& finding : check.findings) {
      if (finding.case_file.empty()) {
        if (!finding.replay.empty())
          check.notes.push_back("The saved case of " + finding.key + " was not beside its shard's report.");
        finding.replay.clear();
        continue;
      }
      SavedCase saved = moved_case(finding.case_file, case_folder);
      if (is_redacted && withhold_case(saved, check, finding)) continue;
      references.hide(saved);
      unsigned number = 0;
      do {
        finding.case_file = fmt::format("cases/{}-{}.json", replace_all(check.id, "/", "-"), ++number);
      } while (adopted.contains(finding.case_file) || !has_room_for(saved, out / finding.case_file));
      adopted[finding.case_file] = saved;
      finding.replay = "rerunproof replay " + shell_quote((out / finding.case_file).string());
    }
  }
  for (const auto& [name, saved] : adopted) write_file(out / name, to_json(saved));
  note_variables_to_set(references, report);
  if (is_redacted) note_unredacted_cases(out, report);
}

int merge(const MergeOptions& options) {
  remove_old_verdict(options.output, options.files);
  load_baseline(options.output);  // A bad one is refused before any shard is read.
  require_room(options.output);
  std::vector<ShardReport> shards;
  for (const std::string& file : options.files) shards.push_back(load_shard(file));
  Report report = merge_shards(std::move(shards));
  adopt_cases(report, options.output.out, options.output.redact || report.redacted);
  return publish_report(std::move(report), options.output);
}

}  // namespace

Action declare_merge(Arguments& arguments) {
  const auto options = std::make_shared<MergeOptions>();
  arguments.list("REPORT", options->files, "The report.json or the output folder of every shard");
  arguments.text("--out", options->output.out, "The folder for the merged report");
  arguments.text("--baseline", options->output.baseline, "A report.json or an output folder whose findings are known");
  arguments.flag("--strict", options->output.strict, "Exit 3 on a blind spot that the config does not accept");
  arguments.flag("--redact", options->output.redact, "Drop cell values and the pipeline's output");
  return [options] {
    return merge_one_or_several(options->files, options->output, [](const auto& files, const auto& output) {
      return merge({files, output});
    });
  };
}

}  // namespace rerunproof::cli
