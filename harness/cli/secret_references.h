#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/config.h"
#include "scenarios/saved_case.h"
#include "support/secret_patterns.h"

// What must still run once it is stored, a config or a case, has {secret.NAME} for each secret. NAME is a variable of
// the environment, or else of the project's .env.
namespace rerunproof::cli {

class SecretReferences {
 public:
  explicit SecretReferences(const std::filesystem::path& folder);

  // These put references for secrets.
  void hide(Config& config);
  void hide(SavedCase& saved);

  // The end of a sentence for each variable that `hide` had to make up, since none held the value.
  std::vector<std::string> advice() const;

  // These put values for references. They throw UsageError, naming a variable that is not set.
  void fill(Config& config) const;
  void fill(CaseProject& project) const;
  // All but its project.
  void fill(SavedCase& saved) const;

 private:
  enum class Unheld { Name, Keep };  // What to do about a secret that no variable holds.

  void hide(std::vector<std::string>& words, Unheld unheld);
  std::string hidden(const std::string& text, const std::vector<TextSpan>& spans, Unheld unheld);
  std::string holder_of(const std::string& value) const;
  std::string new_variable_for(const std::string& value);
  void fill(Command& command) const;
  std::string filled(const std::string& text, bool is_script = false) const;

  std::map<std::string, std::string> variables_;
  std::vector<std::string> made_up_;  // Those of the variables that nobody has set.
};

// Whether a case's project is the one given, whatever secrets either has.
bool is_same_project(const CaseProject& saved, const CaseProject& given);

// Learns the secrets that a config holds, and those of the .env files beside it.
void learn_secrets_of(Config config);

}  // namespace rerunproof::cli
