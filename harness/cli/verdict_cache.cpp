#include "cli/verdict_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/case_folder.h"
#include "cli/masked_report.h"
#include "model/error.h"
#include "model/settings_format.h"
#include "model/sha256.h"
#include "model/text.h"
#include "reports/gate/redact.h"
#include "reports/json.h"
#include "support/files.h"
#include "support/secrets.h"
#include "support/settings_files.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr const char* kVerdictsFolder = "rerunproof-verdicts";
constexpr const char* kEntryExtension = ".verdict";
constexpr auto kLongestKept = std::chrono::days(7);
constexpr std::size_t kEntriesForAKey = 8;  // Several branches may share a cache.
constexpr std::uint64_t kLargestEntry = std::uint64_t{512} << 20;
constexpr std::size_t kKeyDigits = 32;

// An entry's file has these in turn, with a NUL between them, after a SHA-256 of the key and all the rest.
struct CacheEntry {
  std::string answers;       // FileView::digest_of the questions.
  std::string cases_before;  // A run saves the cases of its own findings, and the verdict holds with or without them.
  std::string cases_after;
  std::string report;
  std::string depth;  // As it was asked for.
  FileQuestions questions;
  std::vector<std::string> cases;
};

constexpr char kCaseLetter = '{';

std::string text_of(const CacheEntry& entry, const std::string& key) {
  std::vector<std::string> fields = {entry.answers, entry.cases_before, entry.cases_after, entry.report, entry.depth};
  for (const FileQuestion& question : entry.questions)
    fields.push_back(static_cast<char>(question.kind) + question.path);
  fields.insert(fields.end(), entry.cases.begin(), entry.cases.end());
  const std::string body = '\0' + join(fields, std::string(1, '\0'));
  return sha256_of(key + body) + body;
}

CacheEntry entry_in(const fs::path& file, const std::string& key) {
  if (!fs::is_regular_file(file)) throw UsageError("not a regular file");
  const std::string text = read_file(file, kLargestEntry);
  const std::vector<std::string> fields = split(text, '\0');
  if (fields.size() < 6 || fields[0] != sha256_of(key + text.substr(fields[0].size())))
    throw UsageError("its checksum does not match");
  CacheEntry entry{fields[1], fields[2], fields[3], fields[4], fields[5]};
  for (auto field = fields.begin() + 6; field != fields.end(); ++field) {
    if (field->starts_with(kCaseLetter)) {
      entry.cases.push_back(*field);
    } else {
      entry.questions.insert({field->substr(1), static_cast<FileQuestion::Kind>(field->front())});
    }
  }
  return entry;
}

// The newest comes first.
std::vector<fs::path> entries_starting(const fs::path& folder, const std::string& start) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_time;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::end(next); next.increment(error)) {
    std::error_code gone;
    if (next->path().extension() == kEntryExtension && next->path().filename().string().starts_with(start))
      by_time.emplace(next->last_write_time(gone), next->path());
  }
  std::vector<fs::path> files;
  for (const auto& [time, file] : by_time) files.push_back(file);
  return files;
}

std::string digest_of_cases(const std::vector<SavedCase>& cases) {
  std::set<std::string> digests;
  for (const SavedCase& saved : cases) digests.insert(sha256_of(to_json(saved)));
  return sha256_of(join({digests.begin(), digests.end()}, ""));
}

std::string depth_text(Depth depth) { return std::to_string(static_cast<int>(depth)); }

Depth depth_reached(const Report& report) {
  return report.coverage.quick ? Depth::Quick : report.coverage.light ? Depth::Light : Depth::Full;
}

bool is_recent(const Report& report) {
  const std::optional<Instant> started = parse_instant(report.started);
  const auto now = std::chrono::system_clock::now();
  return started && *started <= now + std::chrono::minutes(5) && now - *started <= kLongestKept;
}

// Leaves nothing that the output folder would not hold.
void make_fit_to_store(Proof& proof, const Config& config, bool is_redacted) {
  SecretReferences references(config.folder);
  std::vector<SavedCase> cases;
  std::vector<const Finding*> owners;
  for (CheckResult& check : proof.report.checks) {
    for (Finding& finding : check.findings) {
      SavedCase* saved = case_of(proof, check, finding);
      if (saved == nullptr || (is_redacted && withhold_case(*saved, check, finding))) continue;
      references.hide(cases.emplace_back(*saved));
      owners.push_back(&finding);
    }
  }
  mask_secrets(proof.report);
  for (std::size_t index = 0; index < cases.size(); ++index) cases[index].finding = owners[index]->key;
  proof.cases = std::move(cases);
  if (is_redacted) redact(proof.report);
}

}  // namespace

VerdictCache::VerdictCache(const fs::path& folder, const Project& project, const ProofOptions& options,
                           const OutputOptions& output)
    : folder_(real_path(folder) / kVerdictsFolder),
      project_(project),
      options_(options),
      output_(output),
      hidden_(project),
      key_(cache_key_of(project, options, output.redact)),
      saved_cases_(digest_of_cases(CaseFolder(output.out, project).to_replay())) {
  // A pipeline that lists the folder around them then sees the same on the first run as on the next.
  std::error_code told_when_written;
  fs::create_directories(folder_, told_when_written);
  fs::create_directories(output.out, told_when_written);
}

FileView VerdictCache::view() const {
  FileView view{project_.config.folder, project_.config.file, own_output(project_.config, output_.out)};
  view.hidden.push_back(folder_);
  return view;
}

std::optional<Proof> VerdictCache::proof_in(const fs::path& file) const {
  if (!options_.keep_in.empty()) return std::nullopt;
  const CacheEntry entry = entry_in(file, key_);
  if (saved_cases_ != entry.cases_before && saved_cases_ != entry.cases_after) return std::nullopt;
  Proof proof{.report = parse_report(entry.report, file)};
  if (entry.depth != depth_text(options_.depth) && depth_reached(proof.report) != options_.depth) return std::nullopt;
  if (!is_recent(proof.report) || view().digest_of(entry.questions) != entry.answers) return std::nullopt;
  // The cases will hold the command, whose secrets a run would have known from the settings that it read.
  for (const FileQuestion& question :
       entry.cases.empty() || project_.source.command.empty() ? FileQuestions() : entry.questions) {
    if (question.kind == FileQuestion::Bytes && settings_format_of(question.path) != SettingsFormat::None)
      learn_from_file(question.path, question.path);
  }
  for (const std::string& text : entry.cases) proof.cases.push_back(case_from_json(text, file));
  return proof;
}

std::optional<Proof> VerdictCache::find() {
  const auto started = std::chrono::steady_clock::now();
  for (const fs::path& file : entries_starting(folder_, key_.substr(0, kKeyDigits))) {
    try {
      std::optional<Proof> proof = proof_in(file);
      if (!proof) continue;
      Report& report = proof->report;
      notes_.push_back(fmt::format(
          "This verdict was reused from the cache, since nothing that it rests on has changed. It took {} at {}.",
          count_of(report.coverage.pipeline_runs, "pipeline run"), report.started));
      report.coverage.pipeline_runs = 0;
      report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
      return proof;
    } catch (const std::runtime_error& error) {
      // Another job may just have removed it.
      if (is_taken(file))
        notes_.push_back(fmt::format("A damaged entry of the cache was ignored: {}: {}.", file.string(), error.what()));
      std::error_code read_only;
      fs::remove(file, read_only);
    }
  }
  return std::nullopt;
}

bool VerdictCache::holds_a_verdict() const {
  return std::ranges::any_of(entries_starting(folder_, key_.substr(0, kKeyDigits)), [&](const fs::path& file) {
    try {
      return proof_in(file).has_value();
    } catch (const std::runtime_error&) {
      return false;  // `find` will note it.
    }
  });
}

void VerdictCache::watch() {
  if (!why_never_kept(project_.config).empty()) return;
  log_.emplace(view());
  add_untraced_reads(*log_, project_.config);
  footprints_.emplace([this](std::string_view path, Aspect aspect) { log_->add(std::string(path), aspect); });
}

std::string VerdictCache::why_not_kept(const Report& report, const Config& proved) const {
  if (std::string why = why_never_kept(proved); !why.empty()) return why;
  if (proved.targets != project_.config.targets) return "a database joined the targets. Name it with --target";
  if (!options_.keep_in.empty()) return "--keep needs real runs";
  const auto is_doubt = [&](const BlindSpot& spot) { return report.strict && !spot.accepted; };
  if (report.verdict == Verdict::Inconclusive || report.reason || is_incomplete(report) ||
      std::ranges::any_of(report.checks, is_in_doubt) || std::ranges::any_of(report.blind_spots, is_doubt)) {
    return "the run left some doubt. With --cache, the pipeline does not get the variables of a CI job unless the "
           "config names them";
  }
  if (std::ranges::count(report.blind_spots, BlindSpot::Kind::Server, &BlindSpot::kind) > 0)
    return "the pipeline used a server that is no target";
  return "";
}

std::string VerdictCache::write_entry(Proof proof) {
  const FileView now = view();
  CacheEntry entry{.cases_before = saved_cases_,
                   .cases_after = digest_of_cases(CaseFolder(output_.out, project_).to_replay()),
                   .depth = depth_text(options_.depth),
                   .questions = log_->questions()};
  for (const FileQuestion& question : entry.questions) {
    if (name_without_secrets(question.path) != question.path) return "the name of a file that it read holds a secret";
  }
  entry.answers = now.digest_of(entry.questions);
  if (const std::optional<std::string> path = log_->changed_path(now)) return *path + " changed during the run";
  make_fit_to_store(proof, project_.config, output_.redact);
  entry.report = render_json(proof.report);
  for (const SavedCase& saved : proof.cases) entry.cases.push_back(to_json(saved));
  try {
    write_file(folder_ / (key_.substr(0, kKeyDigits) + "-" + random_hex(8) + kEntryExtension), text_of(entry, key_));
  } catch (const UsageError& error) {
    return fmt::format("the cache cannot be written: {}", error.what());
  }
  return "";
}

void VerdictCache::remove_old_entries() const {
  std::error_code gone;
  const std::vector<fs::path> own = entries_starting(folder_, key_.substr(0, kKeyDigits));
  for (std::size_t index = kEntriesForAKey; index < own.size(); ++index) fs::remove(own[index], gone);
  for (const fs::path& file : entries_starting(folder_, "")) {
    if (fs::last_write_time(file, gone) < fs::file_time_type::clock::now() - kLongestKept) fs::remove(file, gone);
  }
}

void VerdictCache::keep(Proof proof, const Config& proved, bool was_stopped) {
  footprints_.reset();
  std::string why = was_stopped ? "--fail-fast stopped the run" : why_not_kept(proof.report, proved);
  if (why.empty()) why = write_entry(std::move(proof));
  if (!why.empty()) notes_.push_back("The verdict was not kept in the cache, since " + why + ".");
  remove_old_entries();
}

}  // namespace rerunproof::cli
