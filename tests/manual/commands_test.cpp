// The commands that the README and the guide show work, end as they say, and print what is shown.
#include <gmock/gmock.h>

#include <regex>

#include "tests/manual/page.h"
#include "tests/support/optional_tool.h"
#include "tests/support/own_network.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {
using testing::ContainsRegex;
using testing::HasSubstr;

// These install, build or test the project, so no test can run them.
bool is_left_to_ci(const std::string& line) { return line.starts_with("ci/") || line.starts_with("pip "); }

// A script that stops at a line that fails, unless its comment says "exits 1", and then at one that does not.
std::string script_of(const Block& block) {
  std::string script = "set -e\n";
  for (const std::string& line : split(block.text, '\n')) {
    if (is_left_to_ci(line)) continue;
    const std::size_t comment = line.find("# exits 1");
    script +=
        comment == std::string::npos ? line : "status=0; " + line.substr(0, comment) + " || status=$?; [ $status = 1 ]";
    script += '\n';
  }
  return script;
}

// Runs each `sh` block in one folder. A `text` block must be a part of what the block before it printed.
void follow(const std::string& page, const Scratch& scratch, const std::vector<std::string>& failing_checks) {
  std::string printed;
  Finished last;
  int outputs = 0;
  for (const Block& block : blocks_of(page)) {
    if (!block.is_fenced) continue;
    if (block.language == "sh") {
      last = scratch.shell(script_of(block));
      printed += last.out;
      ASSERT_EQ(last.status, 0) << block.text << last.out << last.err;
    } else {
      ASSERT_EQ(block.language, "text") << "nothing would check this block:\n" << block.text;
      EXPECT_THAT(last.out, HasSubstr(block.text));
      ++outputs;
    }
  }
  EXPECT_GT(outputs, 0);
  for (const std::string& check : failing_checks) EXPECT_THAT(printed, ContainsRegex("FAIL +" + check));
}

// The lines of a script, and of the scripts under ci/ that its lines start, without their comments.
std::string commands_run_by(const std::string& script) {
  static const std::regex called(R"(^\s*(ci/[a-z-]+)(\s|$))");
  std::string commands;
  for (const std::string& line : split(read_file(SOURCE_DIR "/" + script), '\n')) {
    if (trim(line).starts_with('#')) continue;
    commands += line + '\n';
    if (std::smatch match; std::regex_search(line, match, called) && match[1] != script)
      commands += commands_run_by(match[1]);
  }
  return commands;
}

TEST(Manual, TheGuideWorksFromAnEmptyFolder) {
  follow("docs/guide.md", Scratch(), {"replay", "recovery", "late-batch", "sequences", "completeness", "rebatch"});
}

TEST(Manual, TheReadmeWorksFromAnEmptyFolder) {
  NEEDS_TOOL(enter_own_network(), "needs a network namespace");
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("command -v psql && rerunproof doctor | grep 'ok  *postgres'").status == 0,
             "PostgreSQL is not installed");
  follow("README.md", scratch, {"replay"});
}

TEST(Manual, CiRunsTheCommandsThatNoTestCan) {
  ASSERT_THAT(read_file(SOURCE_DIR "/.ci/run"), HasSubstr("ci/all"));
  const std::string in_ci = commands_run_by("ci/all");
  std::vector<std::string> shown;
  for (const char* page : {"README.md", "docs/guide.md"}) {
    for (const Block& block : blocks_of(page)) {
      for (const std::string& line : split(block.text, '\n')) {
        if (block.is_fenced && is_left_to_ci(line)) shown.emplace_back(trim(line.substr(0, line.find('#'))));
      }
    }
  }
  EXPECT_THAT(shown, testing::Contains("ci/test"));
  for (const std::string& command : shown) {
    const bool is_wheel = command == "pip install --no-index --find-links . rerunproof";
    EXPECT_THAT(in_ci, ContainsRegex(is_wheel ? "pip install [^\n]*--no-index" : "[\n ]" + command + "['\n]"))
        << command;
  }
}

TEST(Manual, NamesEveryCommandThatHelpLists) {
  const std::string page = read_file(SOURCE_DIR "/docs/commands.md");
  const Finished listed =
      Scratch().shell(R"(rerunproof --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')");
  const std::vector<std::string> commands = split(trim(listed.out), '\n');
  ASSERT_THAT(commands, testing::Contains("run"));
  for (const std::string& command : commands) EXPECT_THAT(page, HasSubstr('`' + command + '`'));
}

}  // namespace
}  // namespace rerunproof::test
