// `rerunproof run` with sources.
#include "servers/postgres/cluster.h"
#include "tests/servers/fixture.h"

namespace rerunproof::test {
namespace {

class Sources : public WithAProject {
 protected:
  void write_download(const std::string& script,
                      const std::string& server = "python3 -m http.server -b 127.0.0.1 {port}") {
    folder.write("job.sh", script);
    folder.write("rerunproof.yaml", "sources: {api: {http: '" + server + R"('}}
deliver: printf 'id\n1\n2\n3\n4\n' > served.csv
run: sh job.sh {source.api}/served.csv
depth: light
targets: [{files: orders.csv}]
)");
  }
};

TEST_F(Sources, ADownloadThatIsCutShortMustNotBePublished) {
  write_download("curl -fsS $1 >.new || [ -s .new ] && mv .new orders.csv");
  const Finding finding = run("connection", 1).findings.at(0);
  EXPECT_EQ(finding.cause, "ignored-failure");
  EXPECT_THAT(finding.steps, testing::Contains(testing::HasSubstr("the rest of GET /served.csv #1 on the source api")));

  write_download("curl -fsS $1 >.new && mv .new orders.csv");
  run("connection,atomicity", 0);
  EXPECT_THAT(report.blind_spots, testing::IsEmpty());
  EXPECT_THAT(log(), testing::Not(testing::HasSubstr("Every kill was a real one")));
}

TEST_F(Sources, OnlyAnOutageShowsWhatFollowsTheLastTry) {
  write_download("curl -fsS $1 >.new || curl -fsS $1 >.new || echo id >.new; mv .new orders.csv");
  EXPECT_THAT(run("connection --depth full", 1).findings.at(0).steps,
              testing::Contains(testing::HasSubstr("every later request")));
}

TEST_F(Sources, AServerThatDoesNotStartIsDoubt) {
  write_download("true", "echo no port {port} today; exit 4");
  EXPECT_EQ(folder.shell("rerunproof run --out ../out >../log 2>&1").status, 3);
  EXPECT_THAT(log(), testing::HasSubstr("the source api ended before it listened: it exited 4: no port"));
}

// The target is the same whether or not the row was taken, so only the source tells the two worlds apart.
TEST_F(Sources, WhatThePipelineTakesFromADatabaseIsPartOfTheWorld) {
  NEEDS_TOOL(postgres::installed_server(), "PostgreSQL's server is not installed");
  const auto write_job = [this](const std::string& first, const std::string& second) {
    folder.write("job.sh",
                 "set -e; rows=$(psql -XAtc 'table queue' $1); [ -n \"$rows\" ] || exit 0; " + first + second);
    folder.write("rerunproof.yaml", R"(sources: {app: {postgres: throwaway}}
deliver: psql -Xqc 'create table queue as select 1 as id' {source.app}
run: sh job.sh $RERUNPROOF_SOURCE_APP
depth: light
targets: [{files: orders.csv}]
)");
  };
  const std::string take = "psql -Xqc 'delete from queue' $1; ";
  const std::string publish = "printf 'id\\n%s\\n' $rows >.new; mv .new orders.csv; ";
  write_job(take, publish);
  EXPECT_EQ(run("recovery", 1).findings.at(0).cause, "lost-rows");
  write_job(publish, take);
  run("recovery", 0);
}

TEST_F(Sources, ABucketIsFilledByDeliverAndNeverCompared) {
  NEEDS_MINIO();
  folder.write("s3", "curl -fsS -H \"Authorization: $AWS_ACCESS_KEY_ID\" $AWS_ENDPOINT_URL/${1#s3://} $2 $3 $4");
  folder.write("rerunproof.yaml", R"(sources: {raw: {s3: 's3://landing/in'}}
deliver: printf 'id\n1\n' | sh s3 {source.raw}/a.csv -XPUT --data-binary @-
run: sh s3 {source.raw}/a.csv >orders.csv && sh s3 {source.raw}/seen-$$.csv -XPUT -d x
targets: [{files: orders.csv}]
)");
  run("replay", 0);
  EXPECT_THAT(report.blind_spots, testing::IsEmpty());
}

}  // namespace
}  // namespace rerunproof::test
