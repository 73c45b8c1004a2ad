// The commands that the README and the guide show work, and end as they say.
#include <gmock/gmock.h>

#include "model/text.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

// The lines of every block that opens with this fence.
std::vector<std::string> fenced_lines(const std::string& page, const std::string& fence) {
  std::vector<std::string> lines;
  bool inside = false;
  for (const std::string& line : split(read_file(SOURCE_DIR "/" + page), '\n')) {
    if (line.starts_with("```")) {
      inside = line == fence;
    } else if (inside) {
      lines.push_back(line);
    }
  }
  return lines;
}

// A script that stops at a line that fails, unless its comment says "exits 1", and then at one that does not.
std::string script_of(const std::string& page) {
  std::string script = "set -e\n";
  for (const std::string& line : fenced_lines(page, "```sh")) {
    if (line.starts_with("ci/")) continue;  // These build and test, and CI runs them itself.
    const std::size_t comment = line.find("# exits 1");
    script +=
        comment == std::string::npos ? line : "status=0; " + line.substr(0, comment) + " || status=$?; [ $status = 1 ]";
    script += '\n';
  }
  return script;
}

TEST(Manual, TheGuideWorksFromAnEmptyFolder) {
  const Finished finished = Scratch().shell(script_of("docs/guide.md"));
  EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
  for (const char* check : {"replay", "recovery", "late-batch", "rebatch"}) {
    EXPECT_THAT(finished.out, testing::ContainsRegex(std::string("FAIL +") + check));
  }
}

TEST(Manual, TheReadmeShowsWhatItsCommandsPrint) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("command -v sqlite-utils").status == 0, "sqlite-utils is not installed");
  const Finished finished = scratch.shell(script_of("README.md"));
  EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
  const std::vector<std::string> shown = fenced_lines("README.md", "```text");
  ASSERT_FALSE(shown.empty());
  for (const std::string& line : shown) EXPECT_THAT(finished.out, testing::HasSubstr(line));
}

}  // namespace
}  // namespace rerunproof::test
