// Walks the checks, and names what one lacks.
#include "reports/advice/check_profile.h"

#include <gmock/gmock.h>

#include "scenarios/check.h"
#include "support/files.h"

namespace rerunproof::test {
namespace {

TEST(CheckProfiles, EachCheckHasOneAndEachHasACheck) {
  std::vector<std::string> ids;
  for (const CheckProfile& profile : all_check_profiles()) ids.emplace_back(profile.id);
  EXPECT_THAT(ids, testing::UnorderedElementsAreArray(check_ids())) << "see reports/advice/check_profile.cpp";
}

TEST(CheckProfiles, EachAsksAQuestionAndWarnsIfItBearsOnARerun) {
  for (const Check& check : all_checks()) {
    const CheckProfile& profile = profile_of_check(check.id);
    EXPECT_TRUE(profile.question.ends_with('?')) << check.id << " asks no question";
    EXPECT_EQ(profile.warning.empty(), profile.bearing == CheckProfile::Bearing::None) << check.id;
  }
}

TEST(CheckProfiles, EachCheckHasItsRowInTheDocs) {
  const std::string page = read_file(SOURCE_DIR "/docs/checks.md");
  const std::string table = page.substr(0, page.find("\n## "));
  for (const std::string& id : check_ids())
    EXPECT_TRUE(table.find("\n| `" + id + "` |") != std::string::npos) << "docs/checks.md has no row for " << id;
}

TEST(CheckProfiles, ACheckOfAnotherReleaseHasNoBearing) {
  EXPECT_EQ(profile_of_check("unheard-of").bearing, CheckProfile::Bearing::None);
  EXPECT_EQ(profile_of_check("unheard-of").question, "");
}

}  // namespace
}  // namespace rerunproof::test
