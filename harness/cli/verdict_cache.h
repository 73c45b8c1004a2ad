#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/cache_key.h"
#include "cli/output_folder.h"
#include "model/footprint_log.h"

namespace rerunproof::cli {

// One project's part of the folder of --cache. Trouble with that folder is never more than a note. Several jobs may
// share it, since an entry is written in one step and never changed.
class VerdictCache {
 public:
  // The project, the options and the output must outlive it. It hides variables, and makes the output folder.
  VerdictCache(const std::filesystem::path& folder, const Project& project, const ProofOptions& options,
               const OutputOptions& output);

  // The pipeline must not get it.
  const std::filesystem::path& folder() const { return folder_; }

  // A kept proof that still holds. Its report says so, and counts no run.
  std::optional<Proof> find();

  // Whether `find` would give one.
  bool holds_a_verdict() const;

  // Starts to gather what the runs ask of their files.
  void watch();

  // Keeps the proof, or notes why it cannot. `proved` is the config that the runs had, and their cases are saved.
  void keep(Proof proof, const Config& proved, bool was_stopped);

  const std::vector<std::string>& notes() const { return notes_; }

 private:
  FileView view() const;
  std::optional<Proof> proof_in(const std::filesystem::path& file) const;
  std::string why_not_kept(const Report& report, const Config& proved) const;
  std::string write_entry(Proof proof);
  void remove_old_entries() const;

  std::filesystem::path folder_;
  const Project& project_;
  const ProofOptions& options_;
  const OutputOptions& output_;
  HiddenVariables hidden_;
  std::string key_;
  std::string saved_cases_;  // A digest of those that the output folder had at the start.
  std::optional<QuestionLog> log_;
  std::optional<FootprintLog> footprints_;
  std::vector<std::string> notes_;
};

}  // namespace rerunproof::cli
