#include "model/text.h"

#include <gtest/gtest.h>

#include "model/digest.h"
#include "tests/support/scratch.h"

namespace rerunproof {
namespace {

TEST(Text, CountsHaveSeparatorsAndPlurals) {
  EXPECT_EQ(count_of(1, "row"), "1 row");
  EXPECT_EQ(count_of(100, "row"), "100 rows");
  EXPECT_EQ(count_of(1234567, "batch", "batches"), "1,234,567 batches");
}

TEST(Text, AQuotedWordReachesTheShellUnchanged) {
  const std::string word = "it's $(a) `b` \"c\" \\ *\n";
  EXPECT_EQ(test::Scratch().shell("printf %s " + shell_quote(word)).out, word);
}

TEST(Text, APathIsWithinWholeNamesOnly) {
  EXPECT_TRUE(is_within("logs", "logs"));
  EXPECT_TRUE(is_within("logs/a", "logs"));
  EXPECT_FALSE(is_within("logs2/a", "logs"));
}

TEST(Text, NearestFindsTheIntendedWord) { EXPECT_EQ(nearest("tragets", {"run", "targets", "timeout"}), "targets"); }

TEST(Text, ANameLosesItsTimestampsAndRandomIds) {
  for (const char* name : {"t_1772352000", "t_2026-03-01T08:00:00", "t_20260301_080000", "t_1772352000.25",
                           "t_0f8fad5b-d9cb-469f-a165-70867728950e"})
    EXPECT_EQ(without_stamps(name), "t_*");
  for (const char* name : {"orders_2026-03-01", "part-00001.csv", "facade_added_v2", "t_4711", ""})
    EXPECT_EQ(without_stamps(name), name);
  EXPECT_EQ(without_stamps("run_4711.of.0f8fad5b.lock", true), "run_*.of.*.lock");
  EXPECT_EQ(without_stamps("package-1", true), "package-1");
}

TEST(Digest, SumsCarryAndUndo) {
  Digest sum{0, UINT64_MAX};
  sum += Digest{0, 1};
  EXPECT_EQ(sum, (Digest{1, 0}));
  sum -= Digest{0, 1};
  EXPECT_EQ(sum, (Digest{0, UINT64_MAX}));
}

TEST(Digest, PartsKeepTheirBoundaries) {
  EXPECT_NE(DigestBuilder().add("ab").add("c").finish(), DigestBuilder().add("a").add("bc").finish());
}

}  // namespace
}  // namespace rerunproof
