#pragma once

#include <gmock/gmock.h>

#include <string>

#include "model/text.h"
#include "reports/json.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {

// A pipeline in job/, with its cache and its output folder beside that.
struct CachedProject : Scratch {
  struct Result {
    int status = 0;
    Report report;

    bool is_reused() const { return report.coverage.pipeline_runs == 0; }
    std::string notes() const { return join(report.notes, "\n"); }
  };

  static constexpr const char* kSound = "run: [sh, load.sh]\ntargets: [{files: out.csv}]\n";

  // The script can run `spoil`, which makes it add a row each time.
  explicit CachedProject(const std::string& script = "", const std::string& config = kSound) {
    write("job/rerunproof.yaml", config);
    write("job/load.sh",
          "spoil() { echo 1 >>out.csv; }\n[ -s out.csv ] || printf 'id\\n1\\n' >out.csv\n" + script + "\ntrue\n");
  }

  // `before` stands before the command.
  Result run(const std::string& options = "", const std::string& before = "") const {
    const Finished done = shell(before + " rerunproof run job --only replay --cache cache --out out " + options);
    EXPECT_NE(done.status, 2) << done.err;
    return {done.status, parse_report(read("out/report.json"), "report.json")};
  }

  void change(const std::string& script) const {
    const Finished done = shell("set -e\n" + script);
    ASSERT_EQ(done.status, 0) << done.err;
  }
};

}  // namespace rerunproof::test
