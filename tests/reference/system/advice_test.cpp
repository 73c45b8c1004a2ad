#include "reports/advice/rerun_advice.h"
#include "scenarios/saved_case.h"
#include "tests/reference/system/copy.h"

namespace rerunproof::test {
namespace {
using namespace testing;

// One batch, and faults in the publisher alone.
constexpr const char* kTwinConfig = R"(
setup: reference-pipeline extract --batch a --attempt 1 --source batches/2026-03-01
run: reference-pipeline-broken TWIN publish --batch a --attempt 1
scratch: [outbox/, audit/]
targets: [{sqlite: warehouse.db}]
)";

// Does by hand what the finding says, in the workspace that a real kill left, and gives the warehouse's content.
std::string after_following(const Scratch& scratch, const std::string& twin, const Finding& finding) {
  const std::string file = "out/" + twin + "/" + finding.case_file;
  SavedCase dead = case_from_json(scratch.read(file), file);
  dead.scenario.steps.resize(1);
  scratch.write(file, to_json(dead));
  const std::string publish = "reference-pipeline-broken " + twin + " publish --batch a --attempt 1 >&2";
  const Finished followed =
      scratch.shell("rerunproof replay --keep " + file + " >&2; cd out/" + twin + "/workspaces/* && ! " + publish +
                    " && rm -r " + join(finding.clean_up, " ") + " && " + publish + " && sqlite3 warehouse.db .dump");
  EXPECT_EQ(followed.status, 0) << twin << followed.err;
  return followed.out;
}

TEST(Advice, ForEveryTwinIsSafeToFollowOrNamesNoFile) {
  const ReferenceCopy copy("demo.yaml");
  const std::vector<std::string> twins =
      split(trim(copy.shell("reference-pipeline-broken --help | awk '/^  [a-z]/ { print $1 }'").out), '\n');
  for (const std::string& twin : twins)
    copy.write("pipeline/" + twin + ".yaml", replace_all(kTwinConfig, "TWIN", twin));
  // Most of each run is the pause before its second clean run.
  copy.shell("printf '%s\\n' " + join(twins, " ") +
             " | xargs -P 6 -I @ rerunproof run pipeline/@.yaml --only recovery --depth light --jobs 1 --out out/@");

  std::vector<std::string> advised;
  std::vector<std::string> warned;
  for (const std::string& twin : twins) {
    const Report report = parse_report(copy.read("out/" + twin + "/report.json"), twin);
    for (const Finding& finding : find_check(report, "recovery")->findings) {
      const std::string steps = join(rerun_advice(report).first, "\n");
      (finding.clean_up.empty() ? warned : advised).push_back(twin);
      EXPECT_THAT(steps,
                  HasSubstr(finding.clean_up.empty() ? "No safe clean-up was found" : join(finding.clean_up, ", ")));
      if (finding.clean_up.empty()) continue;
      const Finished clean = copy.shell("set -e; mkdir clean-" + twin + "; cd clean-" + twin +
                                        "; reference-pipeline extract --batch a --attempt 1 --source "
                                        "../pipeline/batches/2026-03-01 >&2; reference-pipeline-broken " +
                                        twin + " publish --batch a --attempt 1 >&2; sqlite3 warehouse.db .dump");
      ASSERT_THAT(clean.out, HasSubstr("INSERT INTO orders")) << clean.err;
      EXPECT_EQ(after_following(copy, twin, finding), clean.out) << twin;
    }
  }
  EXPECT_THAT(advised, Contains("stale-lock"));
  EXPECT_THAT(warned, IsSupersetOf({"blind-insert", "ledger-last"}));
}

}  // namespace
}  // namespace rerunproof::test
