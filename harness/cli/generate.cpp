#include <fmt/core.h>

#include <map>
#include <memory>

#include "cli/command.h"
#include "cli/manual.h"
#include "cli/own_files.h"
#include "model/error.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace {

// Each kind starts with a line that names the program, and only the manual page's goes on to a version.
bool is_earlier_copy(const std::filesystem::path& file, const std::string& text) {
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(file))) return false;
  const std::string found = read_file(file);
  return found.empty() || found.starts_with(text.substr(0, text.find_first_of("\"\n")));
}

}  // namespace

Action declare_generate(Arguments& arguments) {
  struct Options {
    std::string kind;
    std::string out;
  };
  const auto options = std::make_shared<Options>();
  arguments.required("KIND", options->kind, "man, bash, zsh or fish");
  arguments.text("--out", options->out, "Write this file instead of standard output");
  return [options] {
    const std::map<std::string, std::string (*)(const Manual&)> writers = {
        {"man", manual_page}, {"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}};
    const auto writer = writers.find(options->kind);
    if (writer == writers.end()) throw UsageError("generate takes man, bash, zsh or fish, not " + options->kind);
    const std::string text = writer->second(describe_subcommands());
    if (is_taken(options->out) && !is_earlier_copy(options->out, text)) refuse_to_replace(options->out);
    options->out.empty() ? fmt::print("{}", text) : write_file(options->out, text);
    return 0;
  };
}

}  // namespace rerunproof::cli
