#include "setup/batch_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>

#include "config/paths.h"
#include "engine/exec/layout.h"
#include "model/error.h"
#include "model/text.h"
#include "setup/dated_inputs.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using Names = std::vector<std::string>;

// Each batch adds to every run's time, and a third is the last to reach a new kind of scenario.
constexpr std::size_t kMostBatches = 3;
constexpr std::size_t kMostEntriesSeen = 10'000;
constexpr std::string_view kDateDigits = "0123456789";
constexpr std::string_view kTokenEnds = " \t\n='\"<>;|&(),@";

// A path may be a whole argument, follow --name=, or stand inside a script.
Names tokens_of(const std::string& word) {
  Names tokens = {word, word.substr(word.find('=') + 1)};
  for (std::size_t start = 0, end = 0; start < word.size(); start = end + 1) {
    end = std::min(word.find_first_of(kTokenEnds, start), word.size());
    tokens.push_back(word.substr(start, end - start));
  }
  std::erase(tokens, "");
  return tokens;
}

void replace_token(Command& command, const std::string& token, const std::string& placeholder) {
  for (std::string& word : command.words) {
    const auto ends_at = [&](std::size_t at) {
      return at >= word.size() || kTokenEnds.find(word[at]) != std::string::npos;
    };
    for (std::size_t at = 0; (at = word.find(token, at)) != std::string::npos; ++at) {
      if ((at == 0 || ends_at(at - 1)) && ends_at(at + token.size())) word.replace(at, token.size(), placeholder);
    }
  }
}

Names entries_of(const fs::path& folder) {
  Names names;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (names.size() == kMostEntriesSeen) break;
    names.push_back(entry.path().filename());
  }
  return names;
}

// What tells one batch's name from the next: from its first digit to its last, or all of it but the extension.
struct NameParts {
  std::string before, id, after;

  explicit NameParts(const std::string& name) {
    const std::string stem =
        has_a_data_extension(name) || name.ends_with(".json") ? fs::path(name).stem().string() : name;
    const bool has_digits = stem.find_first_of(kDateDigits) != std::string::npos;
    const std::size_t start = has_digits ? stem.find_first_of(kDateDigits) : 0;
    const std::size_t end = has_digits ? stem.find_last_of(kDateDigits) + 1 : stem.size();
    before = name.substr(0, start);
    id = name.substr(start, end - start);
    after = name.substr(end);
  }

  bool is_numbered() const { return id.find_first_of(kDateDigits) == 0; }
};

struct Candidate {
  std::string token;               // Empty if the command gives only the id.
  std::vector<BatchSpec> batches;  // In order.
  std::size_t named = 0;           // The one that the command names.
  bool is_surely_data = false;

  auto rank() const { return std::pair(batches.size() > 1, is_surely_data); }
};

std::vector<BatchSpec> siblings_of(const fs::path& input, const fs::path& folder) {
  const NameParts own(input.filename());
  std::vector<BatchSpec> batches = {{own.id, input.string()}};
  for (const std::string& name : own.is_numbered() ? entries_of(folder / input.parent_path()) : Names()) {
    const NameParts other(name);
    if (other.is_numbered() && other.before == own.before && other.after == own.after && other.id != own.id) {
      batches.push_back({other.id, (input.parent_path() / name).string()});
    }
  }
  std::ranges::sort(batches, {}, [](const BatchSpec& batch) { return std::pair(batch.id.size(), batch.id); });
  return batches;
}

bool holds_any(const std::string& folder, const Names& paths) {
  return std::ranges::any_of(paths, [&](const std::string& path) { return is_within(path, folder); });
}

std::optional<Candidate> candidate_for(const std::string& token, const fs::path& folder, const Names& written) {
  Candidate candidate{token};
  std::string input;
  try {
    input = input_path(token, folder);
  } catch (const UsageError&) {
    return std::nullopt;
  }
  const bool is_folder = fs::is_directory(folder / input);
  candidate.is_surely_data =
      is_folder ? std::ranges::any_of(entries_of(folder / input), has_a_data_extension) : has_a_data_extension(input);
  if (holds_any(input, written) || !(candidate.is_surely_data || input.ends_with(".json"))) return std::nullopt;
  candidate.batches = siblings_of(input, folder);
  std::erase_if(candidate.batches, [&](const BatchSpec& batch) { return holds_any(batch.input, written); });
  candidate.named = static_cast<std::size_t>(std::ranges::find(candidate.batches, input, &BatchSpec::input) -
                                             candidate.batches.begin());
  // A lone JSON file is as likely to be settings.
  const std::string name = lower_case(fs::path(input).filename().string());
  for (const char* word : {"config", "setting", "schema", "catalog", "state", "credential", "secret"}) {
    if (!candidate.is_surely_data && name.find(word) != std::string::npos) return std::nullopt;
  }
  return candidate;
}

std::optional<Candidate> candidate_by_id(const std::string& id, const std::string& folder, const Survey& survey) {
  for (const std::string& path : survey.read) {
    Candidate candidate{.batches = batches_named_like(path, id, folder), .is_surely_data = has_a_data_extension(path)};
    std::erase_if(candidate.batches, [&](const BatchSpec& batch) { return holds_any(batch.input, survey.written); });
    candidate.named =
        static_cast<std::size_t>(std::ranges::find(candidate.batches, id, &BatchSpec::id) - candidate.batches.begin());
    if (candidate.named < candidate.batches.size()) return candidate;
  }
  return std::nullopt;
}

std::optional<Candidate> best_candidate(const Config& config, const Survey& survey) {
  std::optional<Candidate> best;
  Names tokens;
  for (std::size_t i = config.run.is_script ? 0 : 1; i < config.run.words.size(); ++i) {
    for (const std::string& token : tokens_of(config.run.words[i])) tokens.push_back(token);
  }
  const auto consider = [&best](std::optional<Candidate> candidate) {
    if (candidate && (!best || candidate->rank() > best->rank())) best = std::move(candidate);
  };
  for (const std::string& token : tokens) consider(candidate_for(token, config.folder, survey.written));
  if (best && best->batches.size() > 1) return best;
  for (const std::string& token : tokens) consider(candidate_by_id(token, config.folder, survey));
  return best;
}

// So that the config works in any checkout, and in a plain copy.
Draft with_portable_paths(Draft draft) {
  const std::string& folder = draft.config.folder;
  for (const std::string& word : Names(draft.config.run.words)) {
    for (const std::string& token : tokens_of(word)) {
      if (is_within(token, folder)) replace_token(draft.config.run, token, "{workspace}" + token.substr(folder.size()));
    }
  }
  return draft;
}

Draft with_batches(Draft draft, const Candidate& candidate, std::size_t first, std::size_t count) {
  Config& config = draft.config;
  const auto start = candidate.batches.begin() + static_cast<std::ptrdiff_t>(first);
  config.batches.assign(start, start + static_cast<std::ptrdiff_t>(count));
  if (!candidate.token.empty()) replace_token(config.run, candidate.token, "{input}");
  // A short id, such as 1, may well be some other argument.
  const std::string& id = candidate.batches[candidate.named].id;
  if (id.size() >= 3 && id.find_first_of(kDateDigits) == 0) replace_token(config.run, id, "{batch}");
  const auto has_manifest = [&](const BatchSpec& batch) {
    std::error_code absent;
    return !batch.input.empty() && fs::is_regular_file(fs::path(config.folder) / batch.input / "manifest.json", absent);
  };
  if (std::ranges::all_of(config.batches, has_manifest)) config.manifest = "manifest.json";
  if (count > 1 && count < candidate.batches.size()) {
    draft.notes["batches"].push_back(fmt::format("These are {} of the {} found.", count, candidate.batches.size()));
  }
  return with_portable_paths(std::move(draft));
}

}  // namespace

std::optional<Draft> with_arriving_files(Draft draft, const std::set<std::string>& patterns, const Names& written) {
  for (const fs::path pattern : patterns) {
    Names names = entries_of(draft.config.folder / pattern.parent_path());
    std::erase_if(names, [&](const std::string& name) { return !matches_wildcard(pattern.filename().string(), name); });
    if (names.empty()) continue;
    const auto files = candidate_for(pattern.parent_path() / std::ranges::max(names), draft.config.folder, written);
    if (!files || files->batches.size() < 2) continue;
    const auto count = static_cast<std::ptrdiff_t>(std::min(files->batches.size(), kMostBatches));
    draft.config.batches.assign(files->batches.end() - count, files->batches.end());
    draft.config.deliver = {{"true"}, false};
    draft.notes["deliver"].push_back(fmt::format(
        "The source is {}. Each batch's file appears there by itself, so this has nothing to do.", pattern.string()));
    return with_portable_paths(std::move(draft));
  }
  return std::nullopt;
}

std::vector<Draft> batch_guesses(const Draft& draft, const Survey& survey) {
  std::vector<Draft> guesses;
  if (const std::optional<Candidate> best = best_candidate(draft.config, survey)) {
    const std::size_t count = std::min(best->batches.size(), kMostBatches);
    if (count > 1)
      guesses.push_back(with_batches(draft, *best, std::min(best->named, best->batches.size() - count), count));
    guesses.push_back(with_batches(draft, *best, best->named, 1));
  } else if (const std::vector<BatchSpec> days = days_given_to(draft.config.run); !days.empty()) {
    guesses.push_back(with_batches(draft, {.batches = days}, 0, days.size()));
    guesses.back().notes["batches"].emplace_back("No file is named after the day, so the second day is a guess.");
  }
  guesses.push_back(with_portable_paths(draft));
  return guesses;
}

}  // namespace rerunproof
