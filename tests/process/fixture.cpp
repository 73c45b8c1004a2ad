#include "tests/process/fixture.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

constexpr uid_t kNobody = 65534;

std::string describe(const Operation& operation) {
  constexpr const char* kEffects[] = {"create",   "write", "truncate", "sync", "rename", "link", "remove", "makefolder",
                                      "metadata", "map",   "send",     "exit", "lock",   "open", "probe"};
  std::string text = kEffects[static_cast<int>(operation.effect)];
  for (const std::string& name : {operation.from, operation.path}) text += name.empty() ? "" : " " + name;
  return text;
}

}  // namespace

Action Recorder::before(const Operation& operation, bool by_first_process) {
  begun.push_back(describe(operation));
  return decide ? decide(begun.back(), by_first_process) : Action{};
}

void Recorder::after(const Operation& operation) {
  done.push_back(describe(operation));
  if (operation.effect != Effect::Write) return;
  done.back() += fmt::format(" {}+{}{}", operation.offset, operation.length, operation.synced ? " synced" : "");
}

std::function<Action(const std::string&, bool)> at(const std::string& description, Action action) {
  return [description, action, fired = false](const std::string& seen, bool /*by_first_process*/) mutable {
    return seen == description && !std::exchange(fired, true) ? action : Action{};
  };
}

void Supervised::SetUp() {
  const std::string actor = read_file(ACTOR);
  if (GetParam().unprivileged) {
    ASSERT_EQ(::setresgid(kNobody, kNobody, 0), 0);
    ASSERT_EQ(::setresuid(kNobody, kNobody, 0), 0);
    ::prctl(PR_SET_DUMPABLE, 1);
    dropped_root_ = true;
  }
  NEEDS_TOOL(!GetParam().mount_namespace || mount_namespaces_work(), "no mount namespace for this user");
  folder_.emplace();
  for (const char* name : {"original", "outside"}) std::filesystem::create_directory(beside(name));
  write_file(beside("bin/actor"), actor);
  std::filesystem::permissions(beside("bin/actor"), std::filesystem::perms::owner_all);
  launch.env = {{"PATH", beside("bin").string() + ":/usr/bin:/bin"}};
  launch.sandbox = {.folder = beside("original"),
                    .root = beside("root"),
                    .visible = {beside("bin"), beside("outside")},
                    .mounted = GetParam().mount_namespace};
  prepare_root(launch.sandbox);
}

void Supervised::TearDown() {
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG | __WALL), -1) << "a process or a zombie is left";
  folder_.reset();
  if (!dropped_root_) return;
  ASSERT_EQ(::setresuid(0, 0, 0), 0);
  ASSERT_EQ(::setresgid(0, 0, 0), 0);
  ::prctl(PR_SET_DUMPABLE, 1);
}

Outcome Supervised::run(const std::vector<std::string>& argv, Observer& observer) {
  launch.argv = argv;
  return supervise(launch, observer);
}

Outcome Supervised::shell_anywhere(const std::string& script) {
  try {
    return shell(script);
  } catch (const NeedsRedirection&) {
    remove_tree(launch.sandbox.root);
    prepare_root(launch.sandbox);
    recorder = {};
    launch.sandbox.mounted = false;
    return shell(script);
  }
}

namespace {

std::vector<Setting> settings() {
  std::vector<Setting> all = {{false, false}, {true, false}};
  if (::geteuid() == 0) all.insert(all.end(), {{false, true}, {true, true}});
  return all;
}

INSTANTIATE_TEST_SUITE_P(Process, Supervised, testing::ValuesIn(settings()), [](const auto& each) {
  return std::string(each.param.mount_namespace ? "Mounted" : "Redirected") +
         (each.param.unprivileged ? "AsNobody" : "");
});

}  // namespace
}  // namespace rerunproof::test
