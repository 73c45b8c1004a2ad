#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/footprint.h"

// What a verdict depends on among the machine's files.
namespace rerunproof::cli {

// One thing that was asked of a real path.
struct FileQuestion {
  // A cache's entries hold these letters.
  enum Kind : char {
    Name = 'n',     // Whether it exists, its kind and mode, and where a link leads.
    Bytes = 'b',    // The same, with the bytes of the file that it leads to.
    Listing = 'l',  // The names in a folder, and their kinds.
    Age = 'a',      // Whether it is much older or newer than the config. A checkout gives all files new times.
    Time = 't',     // The same, with its rough age in days, and its place among the times of the others.
  };

  std::string path;
  Kind kind = Name;

  auto operator<=>(const FileQuestion&) const = default;
};
using FileQuestions = std::set<FileQuestion>;

// The real files, as a pipeline finds them.
struct FileView {
  std::string folder;               // The project's.
  std::string config;               // Its file, if it has one.
  std::vector<std::string> hidden;  // As ProofOptions::uncopied.

  // One SHA-256 of all the answers, so that no single file's content can be guessed from it.
  std::string digest_of(const FileQuestions& questions) const;
};

// Gathers the questions of a proof, and notices if an answer changes while the proof is made. For one thread at a time.
class QuestionLog {
 public:
  // Looks over the project, since each run gets it as it is now.
  explicit QuestionLog(FileView view);

  // `path` is absolute.
  void add(const std::string& path, Aspect aspect);

  FileQuestions questions() const;

  // A path whose answer may not be the one that the runs got.
  std::optional<std::string> changed_path(const FileView& now) const;

 private:
  void ask(const FileQuestion& question);
  void add_tree(const std::string& path, std::set<std::string>& open);
  void remember_folder(const std::string& folder, bool with_contents);
  bool was_absent(const std::string& path) const;

  FileView view_;
  std::map<FileQuestion, std::string> at_start_;
  std::map<std::string, std::set<std::string>> names_at_start_;  // By folder.
  std::map<FileQuestion, std::string> asked_;
  FileQuestions of_times_;  // An answer above changes whenever one of these does.
};

}  // namespace rerunproof::cli
