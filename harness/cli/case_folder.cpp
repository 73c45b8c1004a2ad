#include "cli/case_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/own_files.h"
#include "model/error.h"
#include "model/text.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kLargestCase = 256ULL << 20U;

fs::path folder_of(const fs::path& file) { return fs::weakly_canonical(fs::absolute(file).parent_path()); }

bool holds_sample_values(const SavedCase& saved) {
  const auto is_generated = [](const Batch& batch) { return !batch.files.empty(); };
  return std::ranges::any_of(saved.scenario.batches, is_generated) ||
         std::ranges::any_of(saved.scenario.reference, is_generated);
}

}  // namespace

SavedCase* case_of(Proof& proof, const CheckResult& check, const Finding& finding) {
  const auto found = std::ranges::find_if(
      proof.cases, [&](const SavedCase& each) { return each.check == check.id && each.finding == finding.key; });
  return found == proof.cases.end() ? nullptr : &*found;
}

bool withhold_case(const SavedCase& saved, CheckResult& check, Finding& finding) {
  if (!holds_sample_values(saved)) return false;
  check.notes.push_back(fmt::format(
      "The case of {} was not saved, since it holds values from the samples. A run without --redact saves it.",
      finding.key));
  finding.case_file.clear();
  finding.replay.clear();
  return true;
}

SavedCase load_case(const fs::path& file) {
  SavedCase saved = case_from_json(read_file(file, kLargestCase), file);
  std::string path = fs::weakly_canonical(folder_of(file) / saved.project.path);
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  saved.project.path = path;
  return saved;
}

void note_unredacted_cases(const fs::path& out, Report& report) {
  std::set<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(out / kCasesFolder, absent)) {
    try {
      if (entry.path().extension() == ".json" && holds_sample_values(load_case(entry.path())))
        names.insert(fs::path(kCasesFolder) / entry.path().filename());
    } catch (const UsageError&) {
      // It is no saved case.
    }
  }
  if (names.empty()) return;
  report.notes.push_back(
      fmt::format("An earlier run saved values from the samples in {}. Remove that before you share the folder.",
                  join({names.begin(), names.end()}, ", ")));
}

void note_variables_to_set(const SecretReferences& references, Report& report) {
  for (const std::string& sentence : references.advice())
    report.notes.push_back("Before you replay a saved case, " + sentence);
}

CaseFolder::CaseFolder(fs::path out, const Project& project) : out_(std::move(out)), project_(project) {
  const SecretReferences references(project.config.folder);
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(out_ / kCasesFolder, absent)) {
    if (entry.path().extension() != ".json") continue;
    try {
      SavedCase saved = load_case(entry.path());
      if (!is_same_project(saved.project, project.source)) continue;
      saved.project = project.source;
      references.fill(saved);
      own_[fs::path(kCasesFolder) / entry.path().filename()] = std::move(saved);
    } catch (const UsageError& error) {
      notes_.push_back(fmt::format("A saved case was not replayed: {}", error.what()));
    }
  }
  for (const auto& [name, saved] : own_) {
    if (saved.terms == terms_of(project.config)) continue;
    notes_.push_back(
        fmt::format("{} was not replayed: the batches or the promises have changed since it was saved.", name));
  }
}

std::vector<SavedCase> CaseFolder::to_replay() const {
  std::vector<SavedCase> cases;
  for (const auto& [name, saved] : own_) {
    if (saved.terms == terms_of(project_.config)) cases.push_back(saved);
  }
  return cases;
}

std::string CaseFolder::name_for(const SavedCase& saved) const {
  for (const auto& [name, old] : own_) {
    if (old.check == saved.check && old.finding == saved.finding) return name;
  }
  for (unsigned number = 1;; ++number) {
    std::string name = fmt::format("{}/{}-{}.json", kCasesFolder, saved.check, number);
    if (!fs::exists(fs::symlink_status(out_ / name))) return name;
  }
}

void CaseFolder::save(Proof& proof, bool is_redacted) {
  proof.report.notes.insert(proof.report.notes.end(), notes_.begin(), notes_.end());
  SecretReferences references(project_.config.folder);
  for (CheckResult& check : proof.report.checks) {
    for (Finding& finding : check.findings) {
      const SavedCase* found = case_of(proof, check, finding);
      if (found == nullptr || (is_redacted && withhold_case(*found, check, finding))) continue;
      SavedCase saved = *found;
      finding.case_file = name_for(saved);
      const fs::path file = out_ / finding.case_file;
      saved.project = project_.source;
      saved.project.path = fs::path(saved.project.path).lexically_relative(folder_of(file));
      references.hide(saved);
      write_file(file, to_json(saved));
      finding.replay = "rerunproof replay " + shell_quote(file.string());
    }
  }
  note_variables_to_set(references, proof.report);
  if (is_redacted) note_unredacted_cases(out_, proof.report);
}

}  // namespace rerunproof::cli
