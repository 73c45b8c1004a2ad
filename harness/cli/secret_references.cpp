#include "cli/secret_references.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/regex.hpp>

#include "config/shell_script.h"
#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "support/secrets.h"
#include "support/settings_files.h"

namespace rerunproof::cli {
namespace {

const boost::regex& reference_pattern() {
  static const boost::regex pattern(R"((?<!\$)\{secret\.([A-Za-z_]\w*)\})");
  return pattern;
}

std::string reference_to(const std::string& variable) { return "{secret." + variable + "}"; }

std::vector<Command*> commands_in(Config& config) {
  std::vector<Command*> commands = {&config.run,     &config.setup,    &config.deliver,
                                    &config.extract, &config.previous, &config.rebuild};
  for (SourceSpec& source : config.sources) commands.push_back(&source.command);
  for (TargetSpec& target : config.targets) {
    commands.insert(commands.end(), {&target.snapshot, &target.restore, &target.discard});
    for (auto& [name, command] : target.relations) commands.push_back(&command);
  }
  return commands;
}

// The connection strings, and the values of `env`.
std::vector<std::string*> values_in(Config& config) {
  std::vector<std::string*> values;
  for (auto& [name, value] : config.env) values.push_back(&value);
  for (SourceSpec& source : config.sources)
    values.insert(values.end(), {&source.location, &source.server.copy, &source.server.password});
  for (TargetSpec& target : config.targets) {
    if (kind_of(target).has_secret_location())
      values.insert(values.end(), {&target.location, &target.server.copy, &target.server.password});
  }
  return values;
}

// The names by which a replay finds its finding and its points again.
std::vector<std::string*> names_in(SavedCase& saved) {
  std::vector<std::string*> names = {&saved.finding};
  for (Step& step : saved.scenario.steps) names.insert(names.end(), {&step.fault.point.file, &step.fault.point.shape});
  return names;
}

std::vector<std::string*> inputs_in(SavedCase& saved) {
  std::vector<std::string*> inputs;
  for (std::vector<Batch>* batches : {&saved.scenario.batches, &saved.scenario.reference}) {
    for (Batch& batch : *batches) {
      for (auto& [path, content] : batch.files) inputs.push_back(&content);
    }
  }
  return inputs;
}

// From KIND:LOCATION.
std::string target_without_password(const std::string& target) {
  const std::size_t colon = target.find(':');
  const TargetKind* kind = colon == std::string::npos ? nullptr : find_target_kind(target.substr(0, colon));
  if (kind == nullptr || !kind->has_secret_location()) return target;
  return kind->name + ":" + without_password(target.substr(colon + 1));
}

// The value as a script must spell it after `before`, so that it stays text.
std::string spelt_after(const std::string& before, const std::string& value) {
  char quote = 0;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (before[at] == '\\' && quote != '\'') {
      ++at;
    } else if (before[at] == quote) {
      quote = 0;
    } else if (quote == 0 && (before[at] == '\'' || before[at] == '"')) {
      quote = before[at];
    }
  }
  const std::string word = shell_quote(value);
  return quote == 0 || word == value ? word : quote + word + quote;
}

bool is_script_at(const Command& command, std::size_t index) {
  const auto word = command.words.begin() + static_cast<std::ptrdiff_t>(index);
  return command.is_script || !shell_that_runs({command.words.begin(), word}, *word).empty();
}

// An ordinary word within an argument, as in jobs/loader.py, equals a password only by chance.
bool is_whole_argument(const std::string& word, const TextSpan& span) {
  const std::string padded = " " + word + " ";
  const std::string_view ends = " \t\n'\"=;";
  return ends.find(padded[span.start]) != ends.npos && ends.find(padded[span.start + span.size + 1]) != ends.npos;
}

// An earlier release saved *** for a password.
bool stands_for(const std::string& saved, const std::string& given) {
  const std::string pattern = boost::regex_replace(saved, reference_pattern(), "***");
  return saved == given || saved == target_without_password(given) ||
         (pattern.find("***") != std::string::npos && matches_wildcard(replace_all(pattern, "***", "*"), given));
}

}  // namespace

SecretReferences::SecretReferences(const std::filesystem::path& folder) : variables_(own_variables()) {
  variables_.merge(dotenv_variables(folder));
  std::erase_if(variables_, [](const auto& variable) {
    return variable.second.empty() || !boost::regex_match(reference_to(variable.first), reference_pattern());
  });
}

// An ordinary word may equal USER or the like by chance, so only a variable with a secret's name holds one.
std::string SecretReferences::holder_of(const std::string& value) const {
  std::string holder;
  for (const auto& [name, held] : variables_) {
    if (held != value) continue;
    if (is_secret_setting(name, held)) return name;
    if (holder.empty() && !is_ordinary_word(value)) holder = name;
  }
  return holder;
}

std::string SecretReferences::new_variable_for(const std::string& value) {
  for (unsigned number = 1;; ++number) {
    const std::string name = fmt::format("RERUNPROOF_SECRET_{}", number);
    if (variables_.emplace(name, value).second) return made_up_.emplace_back(name);
  }
}

std::string SecretReferences::hidden(const std::string& text, const std::vector<TextSpan>& spans, Unheld unheld) {
  // A variable may hold more than the secret, such as a whole URL.
  std::vector<TextSpan> widened = spans;
  for (const TextSpan& span : spans) {
    const std::string secret = text.substr(span.start, span.size);
    if (!holder_of(secret).empty()) continue;
    for (const auto& [name, value] : variables_) {
      const std::size_t at = text.rfind(value, span.start);
      if (at != std::string::npos && at + value.size() >= span.start + span.size) widened.push_back({at, value.size()});
    }
  }
  std::string result;
  std::size_t done = 0;
  for (const TextSpan& span : united(std::move(widened))) {
    const std::string value = text.substr(span.start, span.size);
    std::string variable = holder_of(value);
    if (variable.empty()) variable = holder_of(without_escapes(value));
    if (variable.empty() && (unheld == Unheld::Keep || !is_worth_masking(value))) continue;
    if (variable.empty()) variable = new_variable_for(value);
    result += text.substr(done, span.start - done) + reference_to(variable);
    done = span.start + span.size;
  }
  return result + text.substr(done);
}

void SecretReferences::hide(std::vector<std::string>& words, Unheld unheld) {
  std::vector<std::vector<TextSpan>> places = secret_places(words);
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const TextSpan& span : listed_secrets_in(words[i], true)) {
      if (!is_ordinary_word(words[i].substr(span.start, span.size)) || is_whole_argument(words[i], span))
        places[i].push_back(span);
    }
    words[i] = hidden(words[i], united(places[i]), unheld);
  }
}

void SecretReferences::hide(Config& config) {
  for (Command* command : commands_in(config)) hide(command->words, Unheld::Name);
  for (std::string* value : values_in(config)) *value = hidden(*value, secret_places(*value), Unheld::Name);
}

void SecretReferences::hide(SavedCase& saved) {
  hide(saved.project.command, Unheld::Name);
  // A server's client has a variable of its own for a password that is left out, such as PGPASSWORD.
  for (std::string& target : saved.project.targets) {
    const std::string referring = hidden(target, secret_places(target), Unheld::Keep);
    target = referring != target && secret_places(referring).empty() ? referring : target_without_password(target);
  }
  saved.summary = name_without_secrets(saved.summary);
  for (std::string* name : names_in(saved)) *name = hidden(*name, listed_secrets_in(*name, false), Unheld::Name);
  for (std::string* input : inputs_in(saved)) *input = hidden(*input, listed_secrets_in(*input, false), Unheld::Keep);
}

std::vector<std::string> SecretReferences::advice() const {
  std::vector<std::string> sentences;
  for (const std::string& variable : made_up_) {
    sentences.push_back(
        fmt::format("set the variable {} to the secret that {} stands for.", variable, reference_to(variable)));
  }
  return sentences;
}

std::string SecretReferences::filled(const std::string& text, bool is_script) const {
  return boost::regex_replace(text, reference_pattern(), [&](const boost::smatch& match) {
    const auto variable = variables_.find(match.str(1));
    if (variable == variables_.end()) {
      throw UsageError(fmt::format("{} needs the variable {}, which is not set; set it to the secret's value",
                                   match.str(), match.str(1)));
    }
    const std::string& value = variable->second;
    const std::vector<std::string> within = secrets_of_setting(variable->first, value);
    learn_secrets(within.empty() ? std::vector{value} : within);
    return is_script ? spelt_after({text.begin(), match[0].first}, value) : value;
  });
}

void SecretReferences::fill(Command& command) const {
  for (std::size_t i = 0; i < command.words.size(); ++i)
    command.words[i] = filled(command.words[i], is_script_at(command, i));
}

void SecretReferences::fill(Config& config) const {
  for (Command* command : commands_in(config)) fill(*command);
  for (std::string* value : values_in(config)) *value = filled(*value);
}

void SecretReferences::fill(CaseProject& project) const {
  Command command{project.command};
  fill(command);
  project.command = command.words;
  for (std::string& target : project.targets) target = filled(target);
}

void SecretReferences::fill(SavedCase& saved) const {
  for (std::string* name : names_in(saved)) *name = filled(*name);
  for (std::string* input : inputs_in(saved)) *input = filled(*input);
}

bool is_same_project(const CaseProject& saved, const CaseProject& given) {
  return saved.path == given.path && std::ranges::equal(saved.command, given.command, stands_for) &&
         std::ranges::equal(saved.targets, given.targets, stands_for);
}

void learn_secrets_of(Config config) {
  learn_from_folder(config.folder);
  for (const TargetSpec& target : config.targets) {
    spare_name(target.kind);
    for (const std::string& path : disk_paths(target)) spare_name(path);
  }
  for (const BatchSpec& batch : config.batches) spare_name(batch.id + "/" + batch.input);
  for (const Command* command : commands_in(config)) learn_secrets(secrets_in(command->words));
  for (const std::string* value : values_in(config)) learn_secrets(secrets_in({*value}));
  for (const auto& [name, value] : config.env) learn_secrets(secrets_of_setting(name, value));
}

}  // namespace rerunproof::cli
