#pragma once

#include <gmock/gmock.h>

#include <string>

#include "reports/json.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {

class CutProject : public testing::Test {
 protected:
  Finished shell(const std::string& script) const { return folder.shell(with_stacks(script)); }

  // Runs the checks that are named, and expects that exit status.
  Report check(const std::string& ids, int status, const std::string& before = "") const {
    const Finished done = shell(before + " rerunproof run --jobs 1 --depth light --out ../out --only " + ids);
    EXPECT_EQ(done.status, status) << done.out << done.err;
    return parse_report(folder.read("../out/report.json"), "report.json");
  }

  std::string refusal_of(const std::string& config) const {
    folder.write("rerunproof.yaml", config);
    const Finished done = shell("rerunproof run --jobs 1 --out ../out --only replay");
    EXPECT_EQ(done.status, 2) << done.out;
    return done.err;
  }

  static const Finding& finding_in(const Report& report, const std::string& id) {
    return find_check(report, id)->findings.at(0);
  }

  Scratch folder;
};

}  // namespace rerunproof::test
