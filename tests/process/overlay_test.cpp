#include <cstdio>
#include <memory>

#include "model/text.h"
#include "tests/process/fixture.h"
#include "tests/support/file_scripts.h"

namespace rerunproof::test {
namespace {

std::string output_of(const std::filesystem::path& folder, const std::string& script) {
  const std::string command =
      "export PATH=/usr/bin:/bin; cd " + shell_quote(folder.string()) + " && {\n" + script + "\n} 2>&1";
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(::popen(command.c_str(), "r"), ::pclose);
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe.get())) != EOF;) output += static_cast<char>(letter);
  return output;
}

// The kernel is the model: the script runs under the supervisor, and then for real on the same files.
TEST_P(Supervised, AScriptSeesWhatItReallyWouldAndChangesNothingReal) {
  const char* more = std::getenv("RERUNPROOF_SCRIPTS");
  const std::filesystem::path project = beside("pair/project");
  for (std::uint64_t seed = 1; seed <= (more != nullptr ? std::stoul(more) : 8); ++seed) {
    const std::string script = file_script(seed + (GetParam().unprivileged ? 1000 : 0), 20) + kDescribeFiles;
    SCOPED_TRACE(script);
    remove_tree(beside("pair"));
    std::filesystem::create_directories(project);
    ASSERT_EQ(output_of(project, kPlantFiles), "");
    const std::string changes = std::string(kDescribeFiles) + "; find .. -printf '%p %C@\\n'";
    const std::string before = output_of(project, changes);

    launch.sandbox = {.folder = project, .root = beside("root"), .visible = {beside("pair")}};
    const auto supervised = [&](bool mounted) {
      launch.sandbox.mounted = mounted;
      remove_tree(launch.sandbox.root);
      prepare_root(launch.sandbox);
      output_of(project, "cp -a . " + shell_quote(launch.sandbox.mirror_of(project)));
      return shell(script).output;
    };
    std::string seen;
    try {
      seen = supervised(GetParam().mount_namespace);
    } catch (const NeedsRedirection&) {
      seen = supervised(false);
    }
    ASSERT_EQ(output_of(project, changes), before);
    ASSERT_EQ(seen, output_of(project, script));
  }
}

}  // namespace
}  // namespace rerunproof::test
