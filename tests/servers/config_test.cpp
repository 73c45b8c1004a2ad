#include <gmock/gmock.h>

#include "config/load.h"
#include "engine/targets/parse_target.h"
#include "model/buckets.h"
#include "model/error.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

Config config_from(const std::string& text) { return parse_config(text, "c.yaml", Scratch().path(), {}); }

TEST(ServerConfig, ABadSourceOrBucketIsRefusedWithItsLine) {
  const std::string sqlite = "targets: [{sqlite: a.db}]\n";
  const std::map<std::string, std::string> errors = {
      {sqlite + "sources: {api: mock}", "3: sources.api: give one kind"},
      {sqlite + "sources: {api: {htp: x}}", "did you mean 'http'"},
      {sqlite + "sources: {api: {http: ./mock}}", "3: sources.api.http: expected a command that serves on"},
      {sqlite + "sources: {api: {http: './mock {port} {batch}'}}", "{batch} has no value here"},
      {sqlite + "sources: {'a b': {postgres: throwaway}}", "may hold only letters"},
      {sqlite + "sources: {a-b: {postgres: throwaway}, a_b: {postgres: throwaway}}", "too like the source 'a-b'"},
      {sqlite + "sources: {raw: {s3: 's3://raw/$(id)'}}", "3: sources.raw.s3: expected s3://BUCKET"},
      {sqlite + "sources: {app: {postgres: throwaway}}\nsetup: psql {source.ap}", "4: setup: there is no source 'ap'"},
      {sqlite + "sources: {api: {http: './mock {port}', address: api.test}}",
       "3: sources.api.address: expected the start"},
      {sqlite + "sources: {marks: {redis: throwaway, address: 'cache:6379'}}", "a database has it inside"},
      {sqlite + "side_effects: ['https://me:pw@hooks.test']", "3: side_effects: expected the start of a URL"},
      {"targets: [{postgres: {address: db}}]", "2: targets.postgres.address: expected HOST:PORT"},
      {"targets: [{mysql: {rows: true}}]", "2: targets.mysql.rows: needs 'copy'"},
      {"targets: [{sqlite: 's3://lake/a.db'}]", "2: targets.sqlite: a sqlite target cannot lie in a bucket"},
      {"targets: [{files: 's3://key:secret@lake/a'}]", "2: targets.files: write s3://BUCKET/PREFIX"},
      {"targets: [{files: 's3://lake/../../etc'}]", "has an empty part, . or .. in its key"},
      {"targets: [{files: 'gs://lake/a'}]", "gs:// is not supported"}};
  for (const auto& error : errors) {
    EXPECT_THAT([&] { config_from("run: x\n" + error.first); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(error.second)));
  }
}

TEST(ServerConfig, WithoutSourcesTheirPlaceholdersAreOrdinaryText) {
  const Config config = config_from("run: echo {source.name} {port}\ntargets: [{files: 's3://lake/orders/'}]");
  EXPECT_EQ(config.run.words.front(), "echo {source.name} {port}");
  EXPECT_EQ(config.targets.front().location, "s3://lake/orders");
}

TEST(ServerConfig, ABucketCanBeNamedOnTheCommandLine) {
  EXPECT_EQ(parse_target("s3://lake/orders/"), (TargetSpec{"files", "s3://lake/orders"}));
  EXPECT_EQ(parse_target("delta:s3://lake/orders"), (TargetSpec{"delta", "s3://lake/orders"}));
  const Finished refused = Scratch().shell("rerunproof checksum s3://lake/orders");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::HasSubstr("exists only during a run"));
}

TEST(ServerConfig, TheMirrorIsShownAsUrls) {
  const std::string path = mirror_path_of("s3a://lake/a.csv");
  EXPECT_EQ(with_bucket_urls("file ../.." + path + " and " + path), "file s3://lake/a.csv and s3://lake/a.csv");
}

}  // namespace
}  // namespace rerunproof::test
