// `rerunproof run` on s3:// targets.
#include "tests/servers/fixture.h"

namespace rerunproof::test {
namespace {

class S3Run : public WithAProject {
 protected:
  void SetUp() override { NEEDS_MINIO(); }

  // In the script, `s3 METHOD KEY [BODY]` makes a request, and fails unless it succeeds.
  void write_job(const std::string& script, const std::string& more_config = "") {
    folder.write("job.sh", R"(s3() {
      curl -fsS -H "Authorization: $AWS_ACCESS_KEY_ID" -X "$1" --data-binary "$3" "$AWS_ENDPOINT_URL/lake/$2"
    }
    rows='id
1'
)" + script);
    folder.write("rerunproof.yaml",
                 "run: sh job.sh\ndepth: light\ntargets: [{files: 's3://lake/orders/'}]\n" + more_config);
  }
};

TEST_F(S3Run, AMarkerBeforeItsRowsIsCaughtFromOneRecording) {
  const std::string check = "set -e; if s3 GET done; then exit; fi; ";
  write_job(check + "s3 PUT done; s3 PUT orders/a.csv \"$rows\"");
  const Finding finding = run("recovery", 1).findings.at(0);
  EXPECT_EQ(finding.relation, "orders");
  EXPECT_THAT(finding.steps, testing::Contains(testing::HasSubstr("the reply to PUT s3://lake/done #1")));
  EXPECT_THAT(log(), testing::Not(testing::HasSubstr("Every kill was a real one")));

  write_job(check + "s3 PUT orders/a.csv \"$rows\"; s3 PUT done");
  run("recovery,replay,atomicity,clock", 0);
  EXPECT_THAT(report.blind_spots, testing::IsEmpty());
}

TEST_F(S3Run, AnUploadThatIsTriedAgainUnderANewNameIsCaught) {
  const std::string retried =
      "s3 GET done && exit; for try in 1 2; do s3 PUT orders/$name.csv \"$rows\" && exit; done; exit 1";
  write_job(replace_all(retried, "$name", "$try"));
  EXPECT_EQ(run("connection", 1).findings.at(0).cause, "repeated-request");
  write_job(replace_all(retried, "$name", "a"));
  run("connection", 0);
}

TEST_F(S3Run, TheUsersKeysAreHiddenAndLeftoversAreNamedByUrl) {
  write_job(R"(set -e; if env | grep users-own; then exit 9; fi
               s3 PUT orders/a.tmp $(date +%s%N); s3 PUT orders/a.csv "$rows")",
            "env: {AWS_PROFILE: users-own, AWS_ENDPOINT_URL: users-own}\nstrict: false\n");
  run("replay", 0, "AWS_SECRET_ACCESS_KEY=users-own AWS_SESSION_TOKEN=users-own");
  EXPECT_EQ(report.blind_spots.at(0).name, "s3://lake/orders/a.tmp");
}

TEST_F(S3Run, InitProposesWhatTheCommandWrote) {
  write_job("s3 PUT orders/day=1/$$.csv \"$rows\"");
  const Finished done = folder.shell("rm rerunproof.yaml; rerunproof init -- sh job.sh");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(folder.read("rerunproof.yaml"), testing::HasSubstr(R"(- files: "s3://lake/orders")"));
  EXPECT_EQ(run("replay", 1).findings.at(0).cause, "doubled-rows");
}

TEST_F(S3Run, ChecksumAndDiffReadWhatTheCleanRunLeftInTheBucket) {
  write_job("s3 PUT orders/a.csv \"$rows\"");
  folder.write("same/orders/b.csv", "id\n1\n");
  folder.write("other.csv", "id\n1\n2\n");
  EXPECT_EQ(folder.shell("rerunproof checksum run:rerunproof.yaml").out,
            folder.shell("rerunproof checksum same/orders").out);
  const Finished done = folder.shell("rerunproof diff other.csv run:rerunproof.yaml");
  EXPECT_EQ(done.status, 1) << done.err;
  EXPECT_THAT(done.out, testing::HasSubstr("1 missing row, 0 extra rows"));
  EXPECT_EQ(folder.shell("rerunproof checksum config:rerunproof.yaml").status, 2);
}

TEST_F(S3Run, DeltaRsDoublesOnAnAppendAndNotOnAnOverwrite) {
  NEEDS_STACKS();
  folder.shell("cp -r " + shell_quote(SOURCE_DIR "/examples/delta") + "/* .; sed -i '/id: \"2026-03-02\"/d' *.yaml");
  EXPECT_EQ(run("replay s3.broken.yaml", 1, with_stacks("")).findings.at(0).cause, "doubled-rows");
  run("replay,atomicity s3.fixed.yaml", 0, with_stacks(""));
}

TEST_F(S3Run, Boto3PyarrowAndPyIcebergWork) {
  NEEDS_PYICEBERG();
  NEEDS_TOOL(use_seaweedfs(), "no SeaweedFS; run ci/install-stacks.sh");
  folder.shell("cp " + shell_quote(SOURCE_DIR "/tests/servers/s3_clients.py") + " .");
  folder.write("rerunproof.yaml", R"(run: python3 s3_clients.py
sources: {warehouse: {s3: 's3://tables'}}
targets: [{files: 's3://lake/orders'}, {iceberg: catalog.db}]
metrics: {in_files: select count(*) from orders, in_iceberg: select count(*) from sales.lines}
)");
  run("determinism", 0, with_pyiceberg(""));
  ASSERT_EQ(report.metrics.size(), 2U);
  for (const Metric& metric : report.metrics)
    EXPECT_EQ(metric.readings.at(0).values.at(0).at(0).text, "3") << metric.name;
}

TEST(S3Server, ItsAbsenceIsExplained) {
  const Scratch folder;
  folder.write("rerunproof.yaml", "run: 'true'\ntargets: [{files: 's3://lake'}]\n");
  const Finished done = folder.shell("RERUNPROOF_WEED=absent rerunproof doctor");
  EXPECT_EQ(done.status, 3);
  EXPECT_THAT(done.out, testing::ContainsRegex("FAIL +s3 +SeaweedFS[^\n]*\n[^\n]*seaweedfs"));
}

}  // namespace
}  // namespace rerunproof::test
