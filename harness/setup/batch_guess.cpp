#include "setup/batch_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <regex>
#include <set>
#include <tuple>

#include "config/paths.h"
#include "engine/exec/layout.h"
#include "model/error.h"
#include "model/text.h"
#include "setup/dated_inputs.h"
#include "setup/input_files.h"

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
    static const std::regex extension(R"((\.[A-Za-z][A-Za-z0-9]{0,7})+$)");
    const std::string stem = std::regex_replace(name, extension, "");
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
  bool is_read = false;            // As data.

  auto rank() const { return std::pair(batches.size() > 1, is_read); }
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

std::optional<Candidate> candidate_for(const std::string& token, const fs::path& folder, const Survey& survey) {
  Candidate candidate{token};
  std::string input;
  try {
    input = input_path(token, folder);
  } catch (const UsageError&) {
    return std::nullopt;
  }
  if (holds_any(input, survey.written)) return std::nullopt;
  candidate.is_read = holds_any(input, survey.inputs);
  candidate.batches = siblings_of(input, folder);
  std::erase_if(candidate.batches, [&](const BatchSpec& batch) { return holds_any(batch.input, survey.written); });
  candidate.named = static_cast<std::size_t>(std::ranges::find(candidate.batches, input, &BatchSpec::input) -
                                             candidate.batches.begin());
  // The run may have skipped a batch that it had loaded before, and the survey knows no file far outside the folder.
  const bool is_data =
      fs::is_directory(folder / input)
          ? std::ranges::any_of(entries_of(folder / input), has_a_data_extension)
          : has_a_data_extension(input) ||
                (input.ends_with(".json") && !is_named_like_settings(input) && !is_named_like_progress(input) &&
                 (survey.inputs.empty() || candidate.batches.size() > 1));
  return candidate.is_read || is_data ? std::optional(candidate) : std::nullopt;
}

std::optional<Candidate> candidate_by_id(const std::string& id, const std::string& folder, const Survey& survey) {
  for (const std::string& path : survey.read) {
    Candidate candidate{.batches = batches_named_like(path, id, folder), .is_read = holds_any(path, survey.inputs)};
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
  for (const std::string& token : tokens) consider(candidate_for(token, config.folder, survey));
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

// The files or folders that arrive in a folder which the pipeline lists.
struct Inbox {
  std::vector<BatchSpec> batches;
  bool is_numbered = false;
  bool holds_folders = false;

  auto rank() const { return std::tuple(is_numbered && batches.size() > 1, batches.size() > 1, holds_folders); }
};

std::optional<Inbox> best_inbox(const fs::path& folder, const Survey& survey) {
  std::optional<Inbox> best;
  std::set<std::string> seen;
  for (const std::string& input : survey.inputs) {
    for (fs::path entry = input; !entry.empty(); entry = entry.parent_path()) {
      if (!survey.inboxes.contains(entry.parent_path()) || seen.contains(entry)) continue;
      Inbox inbox{siblings_of(entry, folder), NameParts(entry.filename()).is_numbered(), entry != input};
      // What dbt lists and does not number are its seeds.
      if (!inbox.is_numbered && (inbox.holds_folders || survey.dbt)) continue;
      if (inbox.batches.size() == 1 && !inbox.holds_folders) {
        inbox.batches.clear();
        for (const fs::path other : std::set(survey.inputs.begin(), survey.inputs.end())) {
          if (other.parent_path() == entry.parent_path()) inbox.batches.push_back({other.stem(), other});
        }
        if (inbox.batches.size() == 1) inbox.batches = siblings_of(entry, folder);
        inbox.is_numbered = inbox.is_numbered && inbox.batches.size() == 1;
      }
      for (const BatchSpec& batch : inbox.batches) seen.insert(batch.input);
      std::erase_if(inbox.batches, [&](const BatchSpec& batch) { return holds_any(batch.input, survey.written); });
      if (!inbox.batches.empty() && (!best || inbox.rank() > best->rank())) best = std::move(inbox);
    }
  }
  return best;
}

// The oldest are the batches. Later ones of a series are taken out of the copy, where they would come too early.
Draft with_arrivals(Draft draft, const Inbox& inbox) {
  const std::vector<BatchSpec>& batches = inbox.batches;
  const auto count = static_cast<std::ptrdiff_t>(std::min(batches.size(), kMostBatches));
  draft.config.batches.assign(batches.begin(), batches.begin() + count);
  if (inbox.is_numbered && batches.size() > kMostBatches) {
    const fs::path first = batches.front().input;
    const NameParts parts(first.filename());
    const std::string series = shell_quote(("." / first.parent_path() / parts.before).string()) + "[0-9]*" +
                               (parts.after.empty() ? "" : shell_quote(parts.after));
    draft.config.setup = one_after_another({{"rm -rf " + series}, true}, draft.config.setup);
    draft.notes["setup"].push_back(fmt::format(
        "The batches are {} of the {} found, and the copy starts without the rest.", count, batches.size()));
  }
  draft.config.deliver = {{"true"}, false};
  draft.notes["deliver"].emplace_back(
      "The pipeline takes what it finds. Each batch's input appears by itself, so this has nothing to do.");
  return with_portable_paths(std::move(draft));
}

// What the pipeline opens by name: the folder of its data files if that holds nothing else that it uses, or else the
// largest of them. Empty if there is none.
std::string fixed_input(const Survey& survey) {
  Names named = survey.inputs;
  std::erase_if(named, [&](const fs::path& path) { return survey.inboxes.contains(path.parent_path()); });
  if (named.empty()) return "";
  const std::string folder = fs::path(named.front()).parent_path();
  const auto count_in = [&](const Names& paths) {
    return std::ranges::count_if(paths, [&](const std::string& path) { return is_within(path, folder); });
  };
  const bool is_shared =
      count_in(named) > 1 && count_in(named) == count_in(survey.read) && count_in(survey.written) == 0;
  return is_shared && !folder.empty() && !folder.starts_with("..") ? folder : named.front();
}

Draft with_fixed_input(Draft draft, const std::string& path, const Survey& survey) {
  const std::vector<BatchSpec> batches = {{.id = "1", .input = path, .is_fixed = true}};
  draft.notes["batches"].emplace_back("The pipeline always reads this path, so each batch is put there.");
  // One that takes its input away is used to finding none.
  if (survey.takes_inputs_away) return with_arrivals(std::move(draft), {batches});
  if (path.starts_with("../")) {
    const std::string place = fmt::format("{{workspace}}/{}/{}", kInputsFolder, replace_all(path, "../", ""));
    draft.config.setup = one_after_another(draft.config.setup, {{"ln", "-sf", place, path}});
    draft.notes["setup"].push_back(fmt::format("In the copy, {} becomes a link to each batch's input.", path));
  }
  return with_batches(std::move(draft), {.batches = batches}, 0, 1);
}

// A folder in the command is an inbox, unless its name or its manifest makes it one batch.
bool outranks(const Candidate& named, const Inbox& inbox, const fs::path& folder) {
  const fs::path input = named.batches[named.named].input;
  if (named.batches.size() > 1 || NameParts(input.filename()).is_numbered()) return true;
  if (fs::is_directory(folder / input)) return fs::exists(folder / input / "manifest.json");
  return !std::get<0>(inbox.rank());
}

}  // namespace

std::vector<Draft> batch_guesses(const Draft& draft, const Survey& survey) {
  std::vector<Draft> guesses;
  const std::optional<Candidate> named = best_candidate(draft.config, survey);
  const std::optional<Inbox> inbox = best_inbox(draft.config.folder, survey);
  const std::string fixed = fixed_input(survey);
  std::vector<BatchSpec> days = days_given_to(draft.config.run);
  if (named && (!inbox || outranks(*named, *inbox, draft.config.folder))) {
    const std::size_t count = std::min(named->batches.size(), kMostBatches);
    if (count > 1)
      guesses.push_back(with_batches(draft, *named, std::min(named->named, named->batches.size() - count), count));
    guesses.push_back(with_batches(draft, *named, named->named, 1));
  } else if (!named && !days.empty()) {
    for (BatchSpec& day : days) day.input = fixed.starts_with("..") ? "" : fixed;
    guesses.push_back(with_batches(draft, {.batches = days}, 0, days.size()));
    guesses.back().notes["batches"].emplace_back("No file is named after the day, so the second day is a guess.");
  } else if (inbox && (fixed.empty() || inbox->batches.size() > 1)) {
    guesses.push_back(with_arrivals(draft, *inbox));
  } else if (!fixed.empty()) {
    guesses.push_back(with_fixed_input(draft, fixed, survey));
  }
  guesses.push_back(with_portable_paths(draft));
  return guesses;
}

std::vector<Draft> with_file_cut(Draft draft, const CutSpec& cut) {
  Config& config = draft.config;
  const bool is_named = mentions(config, "input");
  config.cut = cut;
  config.batches = {{"1"}};
  draft.notes.erase("batches");
  std::vector<Draft> drafts;
  if (is_named) drafts.push_back(draft);
  for (std::string& word : config.run.words) word = replace_all(word, "{input}", cut.file);
  draft.notes["cut"].emplace_back("The file grows by each batch, at its own path.");
  drafts.push_back(draft);
  return drafts;
}

bool may_cut_its_input(const Config& config) {
  const fs::path input = config.batches.front().input;
  const bool is_one_of_a_series = !config.batches.front().is_fixed && NameParts(input.filename()).is_numbered();
  return config.batches.size() == 1 && !config.deliver && !is_one_of_a_series && input.is_relative() &&
         !input.string().starts_with("..") && fs::is_regular_file(config.folder / input);
}

}  // namespace rerunproof
