#include <gmock/gmock.h>

#include "model/text.h"
#include "reports/render/html.h"
#include "reports/render/index_formats.h"
#include "tests/reports/samples.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

TEST(IndexPage, WorksInChromium) {
  const Scratch scratch;
  NEEDS_TOOL(
      scratch.shell("command -v chromium && command -v chromedriver && python3 -c 'import selenium'").status == 0,
      "needs chromium, chromium-driver and python3-selenium");
  const std::string script = "<script>window.injected = 1</script><img src=x onerror='window.injected = 1'>";
  const Index index{.harness_version = "1.2.3",
                    .pipelines = {{"a-sound", "a/rerunproof.yaml", passing_report()},
                                  {"b-broken", script, std::nullopt, script + std::string(300, 'x'), true},
                                  {"c-flawed", "c/rerunproof.yaml", failing_report()},
                                  {"d-" + std::string(150, 'w'), "d/rerunproof.yaml", hostile_report()}},
                    .baseline = script,
                    .dropped = {script}};
  scratch.write("index.html", render_index_html(index));
  scratch.write("c-flawed/report.html", render_html(failing_report()));
  const Finished checks = scratch.shell("python3 -B " + shell_quote(SOURCE_DIR "/tests/gate/index_checks.py"));
  EXPECT_EQ(checks.status, 0) << checks.err;
}

}  // namespace
}  // namespace rerunproof::test
