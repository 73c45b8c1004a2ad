// Every link to a page leads somewhere, and the user's manual stays short.
#include <gmock/gmock.h>

#include <regex>

#include "tests/manual/page.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {
namespace fs = std::filesystem;

// Relative to the checkout. Builds and the output of runs are left out.
std::vector<fs::path> project_files() {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(SOURCE_DIR), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name == ".git" || name == "rerunproof-out" || name == ".mypy_cache" || name == "__pycache__" ||
        (entry.depth() == 0 && name.starts_with("build"))) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path().lexically_relative(SOURCE_DIR));
    }
  }
  return files;
}

std::vector<std::string> first_groups(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), std::sregex_token_iterator()};
}

std::string prose_of(const fs::path& page) {
  std::string prose;
  for (const Block& block : blocks_of(page)) prose += block.is_fenced ? "" : block.text;
  return prose;
}

// As GitHub makes them from the headings.
std::vector<std::string> anchors_of(const fs::path& page) {
  static const std::regex heading("\n#+ ([^\n]*)");
  std::vector<std::string> anchors;
  for (const std::string& title : first_groups('\n' + prose_of(page), heading)) {
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char letter : title) {
      if (letter == ' ') anchor += '-';
      if (std::isalnum(letter) != 0 || letter == '-' || letter == '_')
        anchor += static_cast<char>(std::tolower(letter));
    }
  }
  return anchors;
}

// The link starts from the checkout's root.
void expect_to_lead_somewhere(const std::string& link, const fs::path& from) {
  const std::size_t mark = link.find('#');
  const fs::path file = link.substr(0, mark);
  ASSERT_TRUE(fs::exists(SOURCE_DIR / file)) << from << " names " << link;
  if (mark == std::string::npos) return;
  EXPECT_THAT(anchors_of(file), testing::Contains(link.substr(mark + 1))) << from << " names " << link;
}

TEST(Pages, EveryRelativeLinkLeadsSomewhere) {
  const std::regex relative_link(R"(\]\(([^):]+)\))");
  int links = 0;
  for (const fs::path& page : project_files()) {
    if (page.extension() != ".md") continue;
    for (const std::string& link : first_groups(prose_of(page), relative_link)) {
      expect_to_lead_somewhere(link.starts_with('#') ? page.string() + link : (page.parent_path() / link).string(),
                               page);
      ++links;
    }
  }
  EXPECT_GT(links, 0);
}

TEST(Pages, EveryPageThatAMessageOrACommentNamesExists) {
  const std::regex page_name(R"((docs/[\w/.-]+\.(md|json)(#[\w-]+)?))");
  int names = 0;
  for (const fs::path& file : project_files()) {
    if (file.extension() == ".md" || *file.begin() == "tests") continue;
    const std::string text = read_file(SOURCE_DIR / file);
    if (text.find("docs/") == std::string::npos) continue;
    for (const std::string& name : first_groups(text, page_name)) {
      expect_to_lead_somewhere(name, file);
      ++names;
    }
  }
  EXPECT_GT(names, 0);
}

TEST(Pages, TheUsersManualHasAtMost14000Words) {
  const Finished counted = Scratch().shell("cd " + shell_quote(SOURCE_DIR) + " && cat README.md docs/*.md | wc -w");
  ASSERT_EQ(counted.err, "");
  EXPECT_LE(std::stoi(counted.out), 14000);
}

}  // namespace
}  // namespace rerunproof::test
