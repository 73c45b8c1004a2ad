#include "engine/explore/uncompared_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "engine/explore/point_selection.h"
#include "model/text.h"
#include "sandbox/workspace/folder.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kLargestFileByLines = 16 << 20;
constexpr std::size_t kMostRetriesForFiles = 32;

constexpr const char* kLogWords = "log logs runlog backup backups";
constexpr const char* kLedgerWords =
    "ledger audit journal history run runs load loads loaded import imports imported batch batches job jobs processed "
    "seen done manifest state status checkpoint watermark cursor metrics stats";
constexpr const char* kStagingWords = "tmp temp staging stage staged work cache delta new changes increment";

bool has_a_word_of(const char* words, std::string path) {
  std::ranges::replace_if(
      path, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  const std::vector<std::string> wanted = split(words, ' ');
  return std::ranges::any_of(split(lower_case(path), ' '),
                             [&](const std::string& word) { return std::ranges::count(wanted, word) > 0; });
}

// Paths are those of a world's tree.
class OutsideFiles {
 public:
  OutsideFiles(const Snapshot& snapshot, const Trace& clean)
      : layout_(snapshot.layout), store_(*snapshot.store), end_(clean.steps.back().after->tree) {
    for (const StepTrace& step : clean.steps) paths_.merge(written_in(step));
    const Tree& start = clean.steps.front().before->tree;
    std::erase_if(
        paths_, [&](const std::string& path) { return !end_.at(path) || is_ledger(path, start, clean.steps.size()); });
  }

  bool empty() const { return paths_.empty(); }

  void keep_those_alike_in(const Tree& other) {
    std::erase_if(paths_, [&](const std::string& path) { return !is_alike(path, other); });
  }

  // `run` names the step for a person.
  void compare(const StepTrace& step, const std::string& run, bool minds_new_files) {
    if (!step.result.exit.succeeded) return;
    const Tree& tree = step.after->tree;
    for (const std::string& path : paths_) {
      // A run that finds nothing new stages less.
      const bool stages_less =
          has_a_word_of(kStagingWords, own_part_of(path)) && tree.at(path).size() <= end_.at(path).size();
      if (!stages_less && !is_alike(path, tree)) runs_.emplace(layout_.paths().name_in_tree(path), run);
    }
    for (const std::string& path : minds_new_files ? written_in(step) : std::set<std::string>()) {
      const auto is_beside = [&](const std::string& known) { return folder_of(known) == folder_of(path); };
      if (!end_.at(path) && std::ranges::any_of(paths_, is_beside) && !has_a_word_of(kStagingWords, own_part_of(path)))
        runs_.emplace(
            layout_.paths().name_in_tree(folder_of(path) / ("*" + std::filesystem::path(path).extension().string())),
            run);
    }
  }

  std::set<BlindSpot> blind_spots() const {
    std::set<BlindSpot> spots;
    for (const auto& [name, run] : runs_) {
      note(spots, {name, BlindSpot::Kind::UnreadFile,
                   fmt::format("It is in no target, and {} leaves it different from a clean run. If it is a result, "
                               "make it a `files` target; if it is a log, list it under `scratch`.",
                               run)});
    }
    return spots;
  }

 private:
  static std::filesystem::path folder_of(const std::filesystem::path& path) { return path.parent_path(); }

  // The folders above the project say nothing about a file.
  std::string own_part_of(const std::string& path) const {
    return layout_.paths().relative(layout_.paths().name_in_tree(path));
  }

  bool is_outside_data(const std::string& path) const {
    if (Paths::is_mark(path) || !has_a_data_extension(path)) return false;
    const std::string name = layout_.paths().name_in_tree(path);
    const bool is_temporary = name.starts_with('/') && layout_.zone_of(name) == Zone::Private;
    return !is_temporary && !layout_.is_in_a_target(name) && layout_.role_of(name) == FileRole::None &&
           !layout_.is_scratch(name) && !layout_.is_side_effect(name) && !layout_.is_in_an_attempt(name) &&
           !has_a_word_of(kLogWords, own_part_of(path));
  }

  std::set<std::string> written_in(const StepTrace& step) const {
    std::set<std::string> paths;
    for_each_difference(step.before->tree, step.after->tree, [&](const std::string& path, const Tree&, const Tree& is) {
      if (is.kind() == Tree::Kind::File && is_outside_data(path)) paths.insert(path);
    });
    return paths;
  }

  // Nothing for a file that is large or is no text.
  std::optional<std::vector<std::string>> sorted_lines_of(const Tree& file) const {
    if (file.kind() != Tree::Kind::File || file.size() > kLargestFileByLines) return std::nullopt;
    const std::string content = read_content(store_, file);
    if (content.find('\0') != std::string::npos) return std::nullopt;
    std::vector<std::string> lines = split(content, '\n');
    std::erase(lines, "");
    std::ranges::sort(lines);
    return lines;
  }

  // It is named like one, and has gained no more than a header and two lines for each run.
  bool is_ledger(const std::string& path, const Tree& start, std::size_t runs) const {
    if (!has_a_word_of(kLedgerWords, own_part_of(path))) return false;
    const auto lines = sorted_lines_of(end_.at(path));
    const std::size_t before = sorted_lines_of(start.at(path)).value_or(std::vector<std::string>()).size();
    return lines && lines->size() <= before + 2 * runs + 1;
  }

  bool is_alike(const std::string& path, const Tree& other) const {
    if (end_.at(path).digest() == other.at(path).digest()) return true;
    const auto lines = sorted_lines_of(end_.at(path));
    return lines && lines == sorted_lines_of(other.at(path));
  }

  const Layout& layout_;
  const BlockStore& store_;
  Tree end_;
  std::set<std::string> paths_;
  std::map<std::string, std::string> runs_;  // For each file that differed, the first run after which it did.
};

void compare_retries(const CachedOracle& oracle, Scenario scenario, OutsideFiles& files) {
  const Fault kill = {FaultKind::Kill, Aim::Everywhere};
  scenario.steps.back().fault = kill;
  scenario.steps.push_back({.kind = StepKind::Retry, .batch = scenario.steps.back().batch});
  ScenarioRunner runner(oracle.runs(), std::move(scenario));
  if (runner.run_to_sweep() == nullptr) return;
  const SelectionContext context{[&](const WorldPtr& world) { return oracle.outline_of(world); }};
  std::set<std::uint64_t> groups;
  for (const SelectedPoint& at : select_points(kill, runner.recordings(), {}, context).chosen) {
    if (groups.size() < kMostRetriesForFiles && groups.insert(at.group).second)
      files.compare(ScenarioRunner(runner).finish(at.point).steps.back(), "a retry after a kill", false);
  }
}

}  // namespace

std::set<BlindSpot> uncompared_files(const CachedOracle& oracle) {
  // Only its own commands know which files such a target covers.
  if (oracle.snapshot().has_opaque_server) return {};
  const Scenario& clean = oracle.clean_run().scenario;
  OutsideFiles files(oracle.snapshot(), oracle.trace_of(clean));
  if (!files.empty()) files.keep_those_alike_in(oracle.trace_of(oracle.second_clean_run()).steps.back().after->tree);
  if (files.empty()) return {};
  Scenario replayed = clean;
  replayed.steps.push_back(clean.steps.back());
  files.compare(oracle.trace_of(replayed).steps.back(), "a replay", true);
  compare_retries(oracle, clean, files);
  return files.blind_spots();
}

}  // namespace rerunproof
