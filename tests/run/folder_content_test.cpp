// A folder is more than the sum of its rows: where they lie counts, and so do files that are not data.
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

Checked run_in_folder(const std::string& script, const std::string& checks) {
  const Project project;
  project.write("task.sh", "set -e; mkdir -p out\n" + script + "\n");
  return project.run_config("run: sh task.sh\nstrict: false\ntargets: [{files: out/}]\n", "--jobs 1 --only " + checks);
}

TEST(FolderContent, ARowThatAReplayMovesToAnotherNameFails) {
  const Checked checked = run_in_folder(R"(name=accepted; [ ! -e seen ] || name=rejected; touch seen
    rm -f out/*; printf 'id\n1\n' > out/orders-$name.csv)",
                                        "replay");
  EXPECT_EQ(checked.finding("replay").key, "wrong-shape:out") << checked.out;
  EXPECT_THAT(checked.finding("replay").summary, testing::HasSubstr("orders*rejected*"));
}

TEST(FolderContent, RandomNamesAndAnotherNumberOfPartsPass) {
  for (const std::string letters : {"a-z", "a-z0-9_", "a-f0-9"}) {
    const Checked checked =
        run_in_folder("name() { echo out/part-$(tr -dc " + letters + R"( </dev/urandom | head -c 8).csv; }
      rm -f out/*
      if [ -e seen ]; then printf 'id\n1\n' > $(name); printf 'id\n2\n' > $(name); else printf 'id\n1\n2\n' > $(name); fi
      touch seen)",
                      "determinism,replay");
    EXPECT_EQ(checked.status, 0) << letters << checked.out;
  }
}

TEST(FolderContent, AFileThatIsNotDataCountsWhereCleanRunsAgree) {
  const std::string rows = "printf 'id\\n1\\n' > out/orders.csv; date +%s%N > out/made.txt; echo 350 ";
  EXPECT_EQ(run_in_folder(rows + "> out/total.txt", "replay").status, 0);
  const Checked doubled = run_in_folder(rows + ">> out/total.txt", "replay");
  EXPECT_THAT(doubled.finding("replay").summary, testing::EndsWith("out has a different version of out/total.txt."));
}

TEST(FolderContent, SuchAFileIsNoBlindSpotButMustBeWholeAfterAKill) {
  const std::string rows = "printf 'id\\n1\\n' > out/.rows; mv out/.rows out/orders.csv\n";
  const Checked sound = run_in_folder(rows + "echo 350 > out/.total; mv out/.total out/total.txt", "atomicity");
  EXPECT_EQ(sound.status, 0) << sound.out;
  EXPECT_THAT(sound.report.blind_spots, testing::IsEmpty());
  const Checked torn = run_in_folder(rows + "echo 350 > out/total.txt", "atomicity");
  EXPECT_THAT(torn.finding("atomicity").summary, testing::HasSubstr("out/total.txt half-written"));
  const Checked varying = run_in_folder(rows + "date +%s%N > out/made.txt", "atomicity");
  EXPECT_EQ(varying.status, 0) << varying.out;
  EXPECT_THAT(varying.report.blind_spots, testing::SizeIs(1));
}

}  // namespace
}  // namespace rerunproof::test
