#include "tests/certification/system/certified.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {
using namespace testing;

TEST(Levels, TheReferencePipelineIsHardened) {
  const ReferenceCopy copy("certify.yaml");
  const Finished run = copy.rerunproof("certify", "--level hardened");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(certificate_in(copy).grade.clauses, Each(Field(&ClauseResult::status, Status::Pass)));
  EXPECT_THAT(copy.read("out/report.html"), HasSubstr("earns the level hardened"));
}

// The whole certification takes minutes on PostgreSQL.
TEST(Levels, ThePostgresPublisherAgreesWithTheModel) {
  const Scratch scratch;
  NEEDS_TOOL(scratch.shell("python3 -c 'import psycopg2' && ls /usr/lib/postgresql/*/bin/initdb").status == 0,
             "postgresql or python3-psycopg2 is not installed");
  const Finished run = scratch.shell("rerunproof certify '" SOURCE_DIR
                                     "/examples/publisher-postgres' --only model --cases 1 --level none --out out");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST(Levels, AVendorsOwnDatasetsStandInForTheBuiltInOnes) {
  const Scratch scratch;
  const std::string fixture = SOURCE_DIR "/tests/certification/system/own_datasets";
  std::filesystem::copy(fixture, scratch / "vendor");
  const std::string certify = "rerunproof certify vendor --cases 2 --level none --out out --only model";
  const Finished sound = scratch.shell(certify + ",rebatch,isolation");
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;

  scratch.write("vendor/certify.yaml",
                replace_all(scratch.read("vendor/certify.yaml"), "amount as value", "0 as value"));
  EXPECT_EQ(scratch.shell(certify).status, 1);
  EXPECT_THAT(certificate_in(scratch).datasets, ElementsAre("readings"));
}

}  // namespace
}  // namespace rerunproof::test
