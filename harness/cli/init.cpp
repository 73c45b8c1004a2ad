#include "setup/init.h"
#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/own_files.h"
#include "cli/progress.h"
#include "cli/project.h"
#include "cli/secret_references.h"
#include "engine/targets/parse_target.h"
#include "model/error.h"
#include "model/scenario.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "reports/names.h"
#include "reports/safe_text.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {
using Names = std::vector<std::string>;

struct InitArguments {
  Names targets;
  Names copies;
  Names command;
  std::string setup;
};

[[noreturn]] void refuse_to_overwrite() {
  throw UsageError(fmt::format("{} exists already, and init never overwrites it; move it away first", kDefaultConfig));
}

// The file may have appeared while the command ran.
void write_new_config(const std::string& text) {
  const Descriptor file(::open(kDefaultConfig, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file && errno == EEXIST) refuse_to_overwrite();
  if (file && ::write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size())) return;
  const std::string cause = std::generic_category().message(errno);
  if (file) ::unlink(kDefaultConfig);
  throw UsageError(fmt::format("{}: cannot write: {}", kDefaultConfig, cause));
}

Draft draft_here(const InitArguments& given) {
  InitOptions options{.folder = fs::current_path(), .command = given.command, .setup = given.setup};
  for (const std::string& target : given.targets) options.targets.push_back(parse_target(target));
  for (const std::string& dsn : given.copies) {
    if (!kind_of(options.copies.emplace_back(parse_target(dsn))).is_server())
      throw UsageError("--copy takes a database's URI, such as postgresql://reader@localhost/shop");
  }
  learn_secrets_of({.folder = options.folder, .targets = options.copies});
  Config given_commands{.setup = {{options.setup}, true}, .run = {options.command}};
  SecretReferences(options.folder).fill(given_commands);
  options.setup = given_commands.setup.words.front();
  options.command = given_commands.run.words;
  options.uncopied = own_output({.folder = options.folder}, kDefaultOut);
  ProgressDisplay display;
  options.progress = std::bind_front(&ProgressDisplay::update, &display);
  return draft_config(options);
}

// A config is committed, so it only says which variables hold the secrets.
Draft without_its_secrets(Draft draft) {
  Config& config = draft.config;
  learn_secrets_of(config);
  SecretReferences references(config.folder);
  references.hide(config);
  for (auto& [key, notes] : draft.notes) std::ranges::transform(notes, notes.begin(), without_secrets);
  for (auto& [label, text] : draft.account) text = without_secrets(text);
  // In these names, stars match any text.
  for (auto* reasons : {&config.blind_spots, &config.ignore}) {
    for (const auto& [name, why] : std::exchange(*reasons, {}))
      reasons->emplace(name_without_secrets(name), without_secrets(why));
  }
  for (const std::string& sentence : references.advice()) draft.notes["run"].push_back("Before a run, " + sentence);
  return draft;
}

std::string summary_of(const Draft& draft) {
  const Config& config = draft.config;
  std::map<std::string, Names> found = {
      {"scratch", config.scratch}, {"side_effects", config.side_effects}, {"passthrough", config.passthrough}};
  for (const TargetSpec& target : config.targets) {
    found["targets"].push_back(kind_of(target).has_secret_location() ? target.kind
                                                                     : target.kind + ":" + target.location);
  }
  for (const SourceSpec& source : config.sources) found["sources"].push_back(source.name);
  for (const BatchSpec& batch : config.batches) {
    if (!batch.input.empty() || config.batches.size() > 1)
      found["batches"].push_back(batch.input.empty() ? batch.id : batch.input);
  }
  for (const RecordsSpec& spec : all_records(config))
    found["records"].push_back("key " + join(spec.key, " and ") + (spec.of.empty() ? "" : " of " + spec.of));
  if (config.cut && !config.cut->file.empty()) found["cut"].push_back(config.cut->file + " by " + config.cut->by);
  for (const auto& [table, column] : config.cut.value_or(CutSpec()).tables)
    found["cut"].push_back(table + " by " + column);
  found["promises"] = promise_lines(config.promises);
  for (const auto& [check, why] : config.waive) found["waive"].push_back(check);
  if (config.depth == Depth::Light) found["depth"].emplace_back("light");
  for (const auto& [name, why] : config.blind_spots) found["blind_spots"].push_back(name);
  for (const auto& [name, kind] : config.volatiles) found["volatile"].push_back(name + " (" + name_of(kind) + ")");
  for (const auto& [name, why] : config.ignore) found["ignore"].push_back(name);
  for (const auto& [name, relative] : config.tolerance) found["tolerance"].push_back(name);

  std::string text = fmt::format("Wrote {}.\n\n", kDefaultConfig);
  for (const char* key :
       {"run", "setup", "targets", "sources", "batches", "cut", "start", "records", "promises", "scratch",
        "passthrough", "side_effects", "volatile", "ignore", "tolerance", "waive", "depth", "strict", "blind_spots"}) {
    Names lines = draft.notes.contains(key) ? draft.notes.at(key) : Names();
    if (!found[key].empty()) lines.insert(lines.begin(), join(found[key], ", "));
    for (std::size_t i = 0; i < lines.size(); ++i)
      text += fmt::format("  {:<14}{}\n", i == 0 ? key : "", printable(lines[i]));
  }
  text += "\n";
  for (const auto& [label, line] : draft.account) text += fmt::format("  {:<14}{}\n", label, printable(line));
  return text + "\nCheck its guesses, then run: rerunproof run\n";
}

}  // namespace

Action declare_init(Arguments& arguments) {
  const auto given = std::make_shared<InitArguments>();
  arguments.list("--target", given->targets,
                 "What the command writes, as a path or KIND:LOCATION; by default discovered");
  arguments.text("--setup", given->setup, "A shell command to run once before it, such as one that makes its tables");
  arguments.list("--copy", given->copies,
                 "A database, which is only read: its throwaway starts with its schema, and any source rows");
  arguments.trailing_command(given->command);
  return [given] {
    if (fs::exists(fs::symlink_status(kDefaultConfig))) refuse_to_overwrite();
    const Draft draft = without_its_secrets(draft_here(*given));
    write_new_config(yaml_of(draft));
    print(summary_of(draft));
    return 0;
  };
}

}  // namespace rerunproof::cli
