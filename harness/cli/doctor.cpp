#include "setup/doctor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/own_files.h"
#include "cli/project.h"
#include "reports/certificate/clauses.h"
#include "reports/certificate/hints.h"
#include "reports/safe_text.h"
#include "scenarios/check.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace {

// Returns whether nothing blocks a run.
bool print_section(const std::string& title, const std::vector<Symptom>& symptoms) {
  constexpr std::array<const char*, 3> kLabels = {"ok", "--", "FAIL"};
  std::string text = printable(title) + "\n";
  for (const Symptom& symptom : symptoms) {
    text += fmt::format("  {:<6}{:<14}{}\n", kLabels.at(static_cast<std::size_t>(symptom.level)), symptom.subject,
                        printable(without_secrets(symptom.detail)));
    if (!symptom.remedy.empty())
      text += fmt::format("{:22}needs: {}\n", "", printable(without_secrets(symptom.remedy)));
  }
  print(text + "\n");
  return std::ranges::count(symptoms, Symptom::Level::Blocking, &Symptom::level) == 0;
}

void print_checks(const Config& config) {
  std::vector<Symptom> checks = examine_checks(config);
  if (config.certify) {
    std::erase_if(checks, [](const Symptom& check) { return !is_in_the_contract(check.subject); });
    for (Symptom& check : checks) check.remedy = hint_for_a_publisher(check.subject, check.remedy);
  }
  print_section(config.certify ? "Checks of `certify`" : "Checks", checks);
}

int examine(const std::string& named) {
  std::optional<Config> config;
  if (!named.empty() || std::filesystem::exists(kDefaultConfig)) {
    config = open_config(named.empty() ? kDefaultConfig : named, check_ids());
  }
  bool can_run = print_section("This machine", examine_machine(config ? &*config : nullptr));
  if (config) {
    can_run &= print_section(config->file, examine_project(*config, own_output(*config, kDefaultOut)));
    print_checks(*config);
  }
  if (!can_run) {
    print("A run would be inconclusive until each FAIL is mended.\n");
    return exit_status(Verdict::Inconclusive);
  }
  print(config ? "Nothing blocks a run. The pipeline itself has not been tried.\n"
               : fmt::format("There is no {} here. Write one with: rerunproof init -- COMMAND\n", kDefaultConfig));
  return 0;
}

}  // namespace

Action declare_doctor(Arguments& arguments) {
  const auto config = std::make_shared<std::string>();
  arguments.text("CONFIG", *config, "The config; by default ./rerunproof.yaml, if there is one");
  return [config] { return examine(*config); };
}

}  // namespace rerunproof::cli
