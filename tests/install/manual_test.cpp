#include <gmock/gmock.h>

#include "model/text.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof {
namespace {
using testing::Contains;
using testing::HasSubstr;
using testing::UnorderedElementsAreArray;
using Words = std::vector<std::string>;

class Manual : public testing::Test {
 protected:
  Words lines_of(const std::string& script) const {
    const test::Finished finished = scratch_.shell(script);
    EXPECT_EQ(finished.err, "") << script;
    return split(trim(finished.out), '\n');
  }

  bool has(const std::string& program) const { return scratch_.shell("command -v " + program).status == 0; }

  Words commands_in_help() const {
    return lines_of("rerunproof --help | sed -n '/^Subcommands:/,/^$/s/^  \\([a-z][a-z-]*\\) .*/\\1/p'");
  }

  Words options_in_help(const std::string& command) const {
    return lines_of("rerunproof " + command + " --help | sed -n 's/^  \\(-.,\\)\\?\\(--[a-z-]*\\).*/\\2/p'");
  }

  Words bash_offers(const std::string& words) const {
    return lines_of("bash -c " + shell_quote("source <(rerunproof generate bash); COMP_WORDS=(rerunproof " + words +
                                             "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _rerunproof;"
                                             "printf '%s\\n' \"${COMPREPLY[@]}\""));
  }

  test::Scratch scratch_;
};

TEST_F(Manual, BashOffersWhatHelpLists) {
  ASSERT_THAT(commands_in_help(), Contains("generate"));
  for (const std::string& command : commands_in_help()) {
    EXPECT_THAT(bash_offers(command.substr(0, 2)), Contains(command));
    EXPECT_THAT(bash_offers(command + " --"), UnorderedElementsAreArray(options_in_help(command)));
  }
  EXPECT_EQ(bash_offers("generate -- load --"), Words{""});
}

TEST_F(Manual, FishOffersWhatHelpLists) {
  NEEDS_TOOL(has("fish"), "fish is not installed");
  std::string script = "rerunproof generate fish | source";
  Words expected;
  for (const std::string& command : commands_in_help()) {
    script += "; complete -C 'rerunproof " + command + " --' | cut -f1; echo --help";
    for (const std::string& option : options_in_help(command)) expected.push_back(option);
  }
  EXPECT_THAT(lines_of("HOME=$PWD fish --no-config -c " + shell_quote(script)), UnorderedElementsAreArray(expected));
}

TEST_F(Manual, ZshIsGivenWhatHelpLists) {
  NEEDS_TOOL(has("zsh"), "zsh is not installed");
  scratch_.shell("rerunproof generate zsh --out _rerunproof");
  for (const std::string& command : commands_in_help()) {
    const std::string script =
        "_arguments() { print -rl -- $@ }; words=(rerunproof " + command + " --); CURRENT=3; source ./_rerunproof";
    EXPECT_THAT(lines_of("zsh -fc " + shell_quote(script) + " | sed -n 's/^\\*\\?\\(--[a-z-]*\\).*/\\1/p'"),
                UnorderedElementsAreArray(options_in_help(command)));
  }
}

TEST_F(Manual, TheManPageRendersAndHasWhatHelpLists) {
  NEEDS_TOOL(has("groff"), "groff is not installed");
  const std::string page = join(lines_of("rerunproof generate man | groff -man -ww -Tascii -rLL=300n -P-cbou"), "\n");
  for (const std::string& command : commands_in_help()) {
    const std::size_t start = page.find("\n   rerunproof " + command + " ");
    ASSERT_NE(start, std::string::npos) << command;
    const std::string section = page.substr(start, page.find("\n   rerunproof ", start + 1) - start);
    for (const std::string& option : options_in_help(command)) {
      if (option == "--help") continue;
      EXPECT_THAT(section, HasSubstr(option)) << command;
    }
  }
}

TEST_F(Manual, AnUnknownKindIsBadUsage) {
  const test::Finished finished = scratch_.shell("rerunproof generate csh");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("man, bash, zsh or fish"));
}

}  // namespace
}  // namespace rerunproof
