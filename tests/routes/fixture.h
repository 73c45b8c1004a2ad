#pragma once

#include <gmock/gmock.h>

#include <string>

#include "model/text.h"
#include "reports/json.h"
#include "tests/support/optional_tool.h"
#include "tests/support/own_network.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {

inline constexpr const char* kLoad = "sqlite3 app.db 'create table if not exists t as select 1'\n";

// A project in a network that has only loopback.
class OwnNetwork : public testing::Test {
 protected:
  void SetUp() override { NEEDS_TOOL(enter_own_network(), "needs a network namespace"); }

  // Runs `replay` on a script for bash, which then fills the target. Gives the exit status.
  int replay(const std::string& script, const std::string& config = "", const std::string& before = "") {
    folder.write("job.sh", "set -e\n" + script + "\n" + kLoad);
    folder.write("rerunproof.yaml", "run: bash job.sh\ntargets: [{sqlite: app.db}]\n" + config);
    return run("--only replay", before);
  }

  int run(const std::string& arguments, const std::string& before = "") {
    const int status = shell(before + " rerunproof run --out ../out " + arguments);
    const bool has_report = status != 2 && std::filesystem::exists(folder / "../out/report.json");
    report = has_report ? parse_report(folder.read("../out/report.json"), "report.json") : Report();
    return status;
  }

  int shell(const std::string& script) {
    const Finished done = folder.shell(script);
    said = done.out + done.err;
    return done.status;
  }

  std::string notes() const { return join(report.notes, "\n"); }

  Scratch folder;
  Report report;
  std::string said;
};

}  // namespace rerunproof::test
