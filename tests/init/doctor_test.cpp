#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include <regex>

#include "model/text.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof {
namespace {
using testing::ContainsRegex;
using testing::HasSubstr;

test::Finished doctor(const std::string& config, const std::string& environment = "") {
  const test::Scratch scratch;
  if (!config.empty()) scratch.write("rerunproof.yaml", config + "\ntargets: [{sqlite: app.db}]\n");
  test::Finished finished = scratch.shell(environment + " rerunproof doctor");
  EXPECT_EQ(scratch.shell("ls -A").out, config.empty() ? "" : "rerunproof.yaml\n");
  return finished;
}

TEST(Doctor, WithNoConfigItLooksAtTheMachine) {
  const test::Finished finished = doctor("");
  EXPECT_EQ(finished.status, 0) << finished.out;
  EXPECT_THAT(finished.out, ContainsRegex("ok +faults"));
  EXPECT_THAT(finished.out, HasSubstr("rerunproof init"));
}

TEST(Doctor, SaysWhichChecksRunAndHowToEnableTheRest) {
  const test::Finished finished = doctor("run: touch ran\nwaive: {atomicity: nobody reads}");
  EXPECT_EQ(finished.status, 0) << finished.out;
  EXPECT_THAT(finished.out, ContainsRegex("ok +recovery +will run"));
  EXPECT_THAT(finished.out, ContainsRegex("atomicity +waived: nobody reads"));
  EXPECT_THAT(finished.out, ContainsRegex("overlap +skipped: [^\n]*\n +needs: promises: .concurrent: true"));
  EXPECT_THAT(doctor("run: touch ran\npromises: {concurrent: true}").out, ContainsRegex("ok +overlap"));
}

TEST(Doctor, AMissingProgramBlocksARun) {
  const test::Finished finished = doctor("run: no-such-program --load");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.out, ContainsRegex("FAIL +run +no-such-program is not on the PATH"));
  EXPECT_EQ(doctor("run: cd jobs && ./load").status, 0);
  EXPECT_EQ(doctor("setup: touch load\nrun: [./load]").status, 0);
}

TEST(Doctor, AMissingToolBlocksOnlyAConfigThatNeedsIt) {
  const std::string without = "RERUNPROOF_LIBFAKETIME=absent RERUNPROOF_NO_NAMESPACE=1";
  const test::Finished limited = doctor("run: touch ran", without);
  EXPECT_EQ(limited.status, 0);
  EXPECT_THAT(limited.out, HasSubstr("apt-get install libfaketime"));
  EXPECT_THAT(limited.out, HasSubstr("no mount namespace"));
  EXPECT_EQ(doctor("run: touch ran\nbatches: [{id: a, at: 2026-03-01}]", without).status, 3);
}

TEST(Doctor, ADuckDbTargetNeedsTheLibrary) {
  const test::Scratch scratch;
  scratch.write("c.yaml", "run: touch ran\ntargets: [{duckdb: app.duckdb}]");
  const test::Finished without = scratch.shell("RERUNPROOF_LIBDUCKDB=absent rerunproof doctor c.yaml");
  EXPECT_EQ(without.status, 3);
  EXPECT_THAT(without.out, ContainsRegex("FAIL +duckdb [^\n]*RERUNPROOF_LIBDUCKDB"));
  NEEDS_STACKS();
  EXPECT_THAT(scratch.shell("rerunproof doctor c.yaml").out, ContainsRegex("ok +duckdb"));
}

TEST(Doctor, AMachineThatCannotRunIsNotCalledFine) {
  const test::Finished finished = doctor("", "TMPDIR=absent");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.out, HasSubstr("cannot make the scratch folder"));
}

void merge_into(YAML::Node node, const YAML::Node& more) {
  for (const auto& entry : more) {
    const std::string key = entry.first.Scalar();
    if (node[key] && entry.second.IsMap()) {
      merge_into(node[key], entry.second);
    } else {
      node[key] = entry.second;
    }
  }
}

// Each command must name the build that works.
void expect_advice_on_emulation(const std::string& emulated) {
  const test::Scratch scratch;
  scratch.write("other.yaml", "run: touch ran\ntargets: [{sqlite: app.db}]\n");
  for (const char* command : {" doctor other.yaml", " run other.yaml", " init -- touch ran"}) {
    const test::Finished finished = scratch.shell(emulated + " \"$(command -v rerunproof)\"" + command + " 2>&1");
    EXPECT_EQ(finished.status, 3) << finished.out;
    EXPECT_THAT(finished.out, ContainsRegex("under emulation.*build of rerunproof, in a linux/a(rm|md)64 image"));
    EXPECT_THAT(finished.out, testing::Not(HasSubstr("SYS_PTRACE")));
  }
}

TEST(Doctor, UnderQemuItNamesTheBuildToUse) {
  NEEDS_TOOL(test::Scratch().shell("command -v qemu-$(uname -m)").status == 0, "qemu-user is not installed");
  expect_advice_on_emulation("qemu-$(uname -m)");
}

TEST(Doctor, WithRosettasProcessorItNamesTheBuildToUse) {
  const test::Scratch scratch;
  NEEDS_TOOL(scratch.shell("unshare -rm true").status == 0, "another /proc/cpuinfo needs a mount namespace");
  scratch.write("cpuinfo", "processor\t: 0\nvendor_id\t: VirtualApple\n");
  expect_advice_on_emulation(R"(unshare -rm sh -c 'mount --bind "$0" /proc/cpuinfo && exec "$@"' )" +
                             shell_quote((scratch / "cpuinfo").string()));
}

TEST(Doctor, EachHintForAPublisherEnablesItsCheck) {
  const test::Scratch scratch;
  const std::string config = replace_all(read_file(SOURCE_DIR "/examples/publisher-csv/certify.yaml"), "cents: integer",
                                         "cents: integer, day: date");
  scratch.write("load.sh", "");
  scratch.write("certify.yaml", config);
  const std::string told = scratch.shell("rerunproof doctor certify.yaml").out;
  const std::regex hinted("-- +([a-z-]+) +skipped: .*\n +needs: (.*)");
  std::size_t hints = 0;
  for (std::sregex_iterator hint(told.begin(), told.end(), hinted), end; hint != end; ++hint, ++hints) {
    // A hint gives keys to add to those that are there.
    YAML::Node merged = YAML::Load(config);
    std::string keys = (*hint)[2];
    for (const auto& [blank, filled] :
         {std::pair(" and ", "\n"), {"DATASET", "orders"}, {"COLUMN", "day"}, {"COMMAND", "'sh load.sh {port}'"}})
      keys = replace_all(keys, blank, filled);
    merge_into(merged, YAML::Load(keys));
    scratch.write("certify.yaml", YAML::Dump(merged));
    const test::Finished followed = scratch.shell("rerunproof doctor certify.yaml");
    EXPECT_THAT(followed.out, ContainsRegex("ok +" + (*hint)[1].str() + " +will run")) << keys << followed.err;
  }
  EXPECT_GE(hints, 5U) << told;
}

TEST(Doctor, ABadConfigIsBadUsage) {
  const test::Finished finished = doctor("run: x\ntimout: 5s");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("rerunproof.yaml:2: unknown key 'timout'"));
}

}  // namespace
}  // namespace rerunproof
