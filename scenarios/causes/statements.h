#pragma once

#include <string>
#include <vector>

#include "model/config.h"

// Finds where a project's text writes a relation.
namespace rerunproof {

struct WritingStatement {
  enum class Kind { Insert, Upsert, Update, Delete, Create, Model /* A dbt model, which is the whole file. */ };

  Kind kind = Kind::Insert;
  std::string file;  // Relative to the config's folder. Empty for the `run` command.
  std::size_t line = 0;
  std::string text;

  bool adds_rows() const { return kind != Kind::Update && kind != Kind::Delete; }
};

class PipelineCode {
 public:
  // Of the project's code it keeps what `run` names, what that names in turn, and dbt's models.
  PipelineCode(const Config& config, Files code);

  // In the order of the text.
  std::vector<WritingStatement> statements_writing(const std::string& relation) const;
  // Whether a statement fills `relation` from `source`, directly or through one of `others`.
  bool is_built_from(const std::string& relation, const std::string& source, std::vector<std::string> others) const;
  // Whether each run makes it anew, so that it keeps nothing of an earlier run.
  bool is_rebuilt(const std::string& relation) const;
  // The pattern ignores case.
  bool matches(const std::string& pattern) const;

 private:
  Files files_;
  bool is_dbt_;
};

// The pattern ignores case.
bool has_match(const std::string& text, const std::string& pattern);

}  // namespace rerunproof
