#include <gmock/gmock.h>

#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ReferenceProgram : public testing::Test {
 protected:
  Finished extract(const std::string& attempt, const std::string& day) {
    return scratch.shell("reference-pipeline extract --batch a --attempt " + attempt +
                         " --source '" SOURCE_DIR "/reference_pipeline/batches/2026-03-" + day + "'");
  }
  Finished publish(const std::string& attempt) {
    return scratch.shell("reference-pipeline publish --batch a --attempt " + attempt);
  }

  Scratch scratch;
};

TEST_F(ReferenceProgram, EachOutcomeHasItsWordAndStatus) {
  EXPECT_EQ(extract("1", "01").out, "EXTRACTED a\n");
  EXPECT_THAT(scratch.read("raw/batch_id=a/attempt_id=1/manifest.json"), HasSubstr("sha256"));
  EXPECT_EQ(extract("1", "01").status, 2);
  EXPECT_EQ(publish("1").out, "PUBLISHED a\n");
  const Finished replay = publish("1");
  EXPECT_EQ(replay.status, 0);
  EXPECT_EQ(replay.out, "ALREADY_PUBLISHED a\n");
  const Finished invalid = publish("2");
  EXPECT_EQ(invalid.status, 3);
  EXPECT_THAT(invalid.err, StartsWith("INVALID_BATCH "));
  extract("2", "02");
  const Finished conflict = publish("2");
  EXPECT_EQ(conflict.status, 4);
  EXPECT_THAT(conflict.err, StartsWith("CONFLICT "));
}

TEST_F(ReferenceProgram, OfManyRunsAtOnceExactlyOnePublishes) {
  extract("1", "01");
  const Finished all =
      scratch.shell("(for i in 1 2 3 4; do reference-pipeline publish --batch a --attempt 1 & done; wait) | sort");
  EXPECT_EQ(all.out, "ALREADY_PUBLISHED a\nALREADY_PUBLISHED a\nALREADY_PUBLISHED a\nPUBLISHED a\n") << all.err;
}

TEST_F(ReferenceProgram, BadUsageIsExplained) {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "extract, publish or rebuild"},
           {"publish --raw x", "--batch is required"},
           {"publish --batch a", "either --attempt or --raw"},
           {"publish --batch a --raw x --strategy guess", "unknown strategy guess"},
           {"publish --batch a --raw x --lookback-hours -1", "not a whole number"},
           {"publish --batch a --raw x --colour", "--colour is unknown"},
           {"extract --batch a --raw x", "--source is required"}}) {
    const Finished finished = scratch.shell("reference-pipeline " + arguments);
    EXPECT_EQ(finished.status, 2) << arguments;
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
  EXPECT_THAT(scratch.shell("reference-pipeline --help").out, HasSubstr("--strategy"));
  EXPECT_THAT(scratch.shell("reference-pipeline-broken nothing").err, HasSubstr("split-commit"));
}

}  // namespace
}  // namespace rerunproof::test
