#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "reports/json.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {

class WithAProject : public testing::Test {
 protected:
  // Runs the harness in the folder, expects this exit status, and returns the result of one check.
  CheckResult run(const std::string& check, int status, const std::string& before = "") {
    const Finished done =
        folder.shell(before + " rerunproof run --jobs 1 --out ../out --only " + check + " >../log 2>&1");
    EXPECT_EQ(done.status, status) << log();
    report = parse_report(folder.read("../out/report.json"), "report.json");
    const auto found = std::ranges::find(report.checks, check.substr(0, check.find_first_of(", ")), &CheckResult::id);
    return found == report.checks.end() ? CheckResult() : *found;
  }
  std::string log() const { return folder.read("../log"); }

  Scratch folder;
  Report report;
};

}  // namespace rerunproof::test
