// Faults strike every batch, or of many a stated sample.
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

// Each batch adds a line to a file. The one named `rotating` first moves the file's lines to another, unsafely.
Checked run_batches(int count, int rotating, const std::string& arguments) {
  const Project project;
  project.write("task.sh", R"(set -e
    grep -qsx $1 out/recent.csv out/old.csv && exit
    if [ $1 = )" + std::to_string(rotating) +
                               R"( ]; then
      lines=$(cat out/recent.csv); echo id > out/.new; mv out/.new out/recent.csv
      echo "$lines" > out/.new; mv out/.new out/old.csv
    fi
    { cat out/recent.csv; echo $1; } > out/.new; mv out/.new out/recent.csv
  )");
  std::string config =
      "setup: mkdir out; echo id > out/recent.csv\nrun: sh task.sh {batch}\n"
      "targets: [{files: out/recent.csv}, {files: out/old.csv}]\nbatches:\n";
  for (int batch = 1; batch <= count; ++batch) config += "  - {id: '" + std::to_string(batch) + "'}\n";
  return project.run_config(config, "--jobs 1 --only atomicity " + arguments);
}

TEST(StruckBatches, AFlawInTheThirdIsFound) {
  const Checked checked = run_batches(3, 3, "");
  EXPECT_THAT(checked.finding("atomicity").ranges, testing::Each(Field(&PointRange::run, "batch 3"))) << checked.out;
}

TEST(StruckBatches, OfManyTheSampleIsNamedAndHoldsTheOneThatActsOtherwise) {
  const Checked checked = run_batches(10, 4, "--depth light");
  EXPECT_EQ(checked.status, 1) << checked.out;
  EXPECT_THAT(checked.check("atomicity").notes, Contains(HasSubstr("Struck 4 of 10 batches (1, 2, 4, 10)")));
}

TEST(StruckBatches, ExhaustiveStrikesAll) {
  const Checked checked = run_batches(9, 0, "--exhaustive --no-strict");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_EQ(checked.report.timelines.size(), 10U);
}

}  // namespace
}  // namespace rerunproof::test
