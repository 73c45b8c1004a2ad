#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <map>
#include <sstream>

#include "cli/command.h"
#include "cli/console.h"
#include "engine/exec/failed_run.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/safe_text.h"
#include "support/cancellation.h"
#include "support/secrets.h"
#include "support/settings_files.h"

namespace rerunproof::cli {
namespace {

constexpr int kUsageStatus = 2;
constexpr int kDoubtStatus = 3;

class Cli11Arguments : public Arguments {
 public:
  explicit Cli11Arguments(CLI::App& app) : app_(app) {}

  void text(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->capture_default_str();
  }
  void required(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->required();
  }
  void list(const std::string& name, std::vector<std::string>& values, const std::string& help) override {
    app_.add_option(name, values, help)->allow_extra_args(!name.starts_with("-"));
  }
  void number(const std::string& name, std::optional<unsigned long>& value, const std::string& help) override {
    const auto store = [name, &value](const std::string& digits) {
      const char* end = digits.data() + digits.size();
      const auto parsed = std::from_chars(digits.data(), end, value.emplace());
      if (parsed.ec != std::errc() || parsed.ptr != end)
        throw UsageError(name + " takes a whole number, not " + digits);
    };
    app_.add_option_function<std::string>(name, store, help)->type_name("N");
  }
  void flag(const std::string& name, bool& value, const std::string& help) override {
    app_.add_flag(name, value, help);
  }
  void trailing_command(std::vector<std::string>& words) override {
    trailing_ = &words;
    app_.footer("Give the pipeline's command last, after --.");
  }

  std::vector<std::string>* trailing() const { return trailing_; }

 private:
  CLI::App& app_;
  std::vector<std::string>* trailing_ = nullptr;
};

int dispatch(int argc, char** argv) {
  CLI::App app("Tells whether a batch pipeline is safe to rerun.", "rerunproof");
  app.set_version_flag("--version", "rerunproof " RERUNPROOF_VERSION);
  app.footer("Exit status: 0 passed, 1 a violation, 2 bad usage or config, 3 inconclusive.");
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, std::pair<Action, std::vector<std::string>*>> declared;
  for (const Subcommand& subcommand : subcommands()) {
    CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.summary);
    Cli11Arguments arguments(*parser);
    Action action = subcommand.declare(arguments);
    declared[parser] = {std::move(action), arguments.trailing()};
  }

  char** const end = argv + argc;
  learn_secrets(secrets_in({argv, end}));
  std::error_code removed;
  learn_from_folder(std::filesystem::current_path(removed));
  char** const dashes = std::find(argv, end, std::string_view("--"));
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream complaint;  // It quotes the arguments.
    const int status = app.exit(error, std::cout, complaint);
    std::fputs(without_secrets(complaint.str()).c_str(), stderr);
    return status == 0 ? 0 : kUsageStatus;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kUsageStatus;
  }
  const auto& [action, trailing] = declared.at(app.get_subcommands().front());
  if (dashes != end) {
    if (trailing == nullptr) throw UsageError("this command takes nothing after --");
    trailing->assign(dashes + 1, end);
  }
  return action();
}

int complain(const std::exception& error, int status) {
  std::fprintf(stderr, "rerunproof: %s\n", without_secrets(error.what()).c_str());
  return status;
}

Doubt with_last_output(const FailedRun& failure) {
  constexpr std::size_t kLinesShown = 20;
  std::string message = printable(without_secrets(failure.what()));
  for (const std::string& line : last_lines(without_secrets(failure.output), kLinesShown))
    message += "\n  | " + without_log_commands(line);
  return Doubt(failure.next_step.empty() ? message : message + "\nNext: " + printable(failure.next_step));
}

}  // namespace
}  // namespace rerunproof::cli

int main(int argc, char** argv) {
  using namespace rerunproof;
  cancel_on_signals();
  try {
    cli::hold_standard_descriptors();
    const int status = cli::dispatch(argc, argv);
    cli::flush_output();
    return status;
  } catch (const Cancelled& error) {
    // Everything is cleaned up by now. Dying of the signal tells a calling shell to stop too.
    const int status = cli::complain(error, 128 + cancelling_signal());
    std::signal(cancelling_signal(), SIG_DFL);
    std::raise(cancelling_signal());
    return status;
  } catch (const FailedRun& failure) {
    return cli::complain(cli::with_last_output(failure), cli::kDoubtStatus);
  } catch (const Doubt& doubt) {
    const std::string next = *doubt.remedy != '\0' ? std::string("\nNext: ") + doubt.remedy : "";
    return cli::complain(Doubt(doubt.what() + next), cli::kDoubtStatus);
  } catch (const UsageError& error) {
    return cli::complain(error, cli::kUsageStatus);
  } catch (const std::exception& error) {
    return cli::complain(error, cli::kDoubtStatus);
  }
}
