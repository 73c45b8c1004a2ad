#include <gmock/gmock.h>

#include "config/load.h"
#include "model/error.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

TEST(Defaults, JoinMappingsAndYieldToTheConfig) {
  const Scratch scratch;
  scratch.write("all.yaml", "timeout: 5s\nok_exit: [0, 1]\nenv: {A: all, B: all, C: all, D: all}\n");
  scratch.write("team/base.yaml", "extends: ../all.yaml\nenv: {B: team}\ntargets: [{sqlite: w.db}]\n");
  scratch.write("team/slow.yaml", "timeout: 9s\n");
  scratch.write("team/job/rerunproof.yaml",
                "extends: [../base.yaml, ../slow.yaml]\nrun: load\nok_exit: [2]\nenv: {C: job, D: }\n");
  const Config config = load_config(scratch / "team/job", {});
  EXPECT_EQ(config.env, (std::map<std::string, std::string>{{"A", "all"}, {"B", "team"}, {"C", "job"}}));
  EXPECT_EQ(config.timeout, std::chrono::seconds(9));
  EXPECT_EQ(config.ok_exit, std::vector{2});
  EXPECT_EQ(config.targets.at(0).location, "w.db");
}

TEST(Defaults, ThatCannotWorkAreRefusedWithAPlace) {
  const Scratch scratch;
  scratch.write("rerunproof.yaml", "run: load\ntargets: [{sqlite: w.db}]\nextends: base.yaml\n");
  for (const auto& [defaults, message] : {std::pair("timeout: soon", "rerunproof.yaml:3: timeout"),
                                          {"\nextends: none.yaml", "base.yaml:2: extends: "},
                                          {"extends: rerunproof.yaml", "leads back"},
                                          {"extends: {a: b}", "expected the path of a file"},
                                          {"- a", "base.yaml:1: expected a mapping"},
                                          {"a: 1\na: 2", "base.yaml:2: the key 'a' is repeated"},
                                          {"certify: {}", "cannot go with 'certify'"}}) {
    scratch.write("base.yaml", defaults);
    EXPECT_THAT([&] { load_config(scratch.path(), {}); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(message)));
  }
}

}  // namespace
}  // namespace rerunproof::test
