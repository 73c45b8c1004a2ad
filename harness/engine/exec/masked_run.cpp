#include "engine/exec/masked_run.h"

#include <algorithm>
#include <set>

#include "support/guarded.h"
#include "support/secrets.h"
#include "support/settings_files.h"

namespace rerunproof {
namespace {

constexpr std::size_t kOutputKept = 8192;  // As Outcome::output has it.
constexpr int kFirstSignalStatus = 128;

struct Studied {
  std::set<std::pair<std::string, std::vector<std::string>>> commands;  // With the folder of each.
  std::set<std::string> files;
};

Guarded<Studied>& studied() {
  static Guarded<Studied> so_far;
  return so_far;
}

// The lock is held throughout, so that no other run masks its output before a file that it skipped has been read.
void learn_from_reads(const std::set<std::string>& paths, const Sandbox& sandbox) {
  const auto so_far = studied().lock();
  for (const std::string& path : paths) {
    if (so_far->files.contains(path)) continue;
    if (learn_from_file(path, sandbox.mirror_of(path)) || learn_from_file(path, path)) so_far->files.insert(path);
  }
}

// The first line of an output that was cut may start with the end of a secret, which nothing would recognise.
std::string masked_output(const std::string& output) {
  const std::string masked = without_secrets(output);
  if (output.size() < kOutputKept) return masked;
  return masked.substr(std::min(masked.find('\n'), masked.size() / 2) + 1);
}

}  // namespace

Outcome supervise_masked(Launch launch, Observer& observer, const Command& command) {
  for (const auto& [name, value] : launch.env) learn_secrets(secrets_of_setting(name, value));
  const std::pair key(launch.sandbox.folder, command.words);
  launch.watch.reads |= !studied().lock()->commands.contains(key);
  Outcome outcome = supervise(launch, observer);
  learn_from_reads(outcome.footprint.take_settings_files(), launch.sandbox);
  if (outcome.status < kFirstSignalStatus && !outcome.timed_out) studied().lock()->commands.insert(key);
  outcome.output = masked_output(outcome.output);
  return outcome;
}

}  // namespace rerunproof
