#include "sandbox/process/sandbox.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "model/text.h"
#include "sandbox/process/isolation.h"
#include "sandbox/process/overlay.h"
#include "support/executable_writes.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

std::string resolved(const char* path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real.string();
}

int wait_for_change(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, WUNTRACED) < 0 && errno == EINTR) {
  }
  return status;
}

// Some systems allow the namespace and then refuse the mounts. In a chroot, /proc spells another namespace's paths
// from the real root, where they mean nothing to the harness. So this tries all three.
bool can_isolate() {
  Isolation isolation({{system_tmp(), system_tmp()}}, system_tmp());
  const std::unique_lock no_writers(executable_writes);
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (isolation.enter() == nullptr) ::raise(SIGSTOP);
    ::_exit(1);
  }
  if (child < 0 || !WIFSTOPPED(wait_for_change(child))) return false;
  std::error_code unreadable;
  const fs::path folder = fs::read_symlink("/proc/" + std::to_string(child) + "/cwd", unreadable);
  ::kill(child, SIGKILL);
  wait_for_change(child);
  return folder == system_tmp();
}

}  // namespace

const std::string& system_tmp() {
  static const std::string path = resolved("/tmp");
  return path;
}

const std::string& system_shm() {
  static const std::string path = resolved("/dev/shm");
  return path;
}

void prepare_root(const Sandbox& sandbox) {
  fs::create_directories(fs::path(sandbox.root) / kTakenFolder);
  fs::create_directories(sandbox.mirror_of(""));
  Overlay overlay(sandbox);
  for (const std::string& shared : {system_tmp(), system_shm()}) {
    overlay.take_folders_above(shared);
    fs::create_directory(sandbox.mirror_of(shared));
    fs::permissions(sandbox.mirror_of(shared), fs::perms::all | fs::perms::sticky_bit);
  }
  for (const std::string& path : sandbox.visible) overlay.take_folders_above(path + "/");
  for (const std::string& path : sandbox.replaced) overlay.take_folders_above(path);
  overlay.take_folders_above(sandbox.folder + "/");
}

bool can_be_mounted(const Sandbox& sandbox) {
  const auto is_under_a_mount = [&](const std::string& path) {
    return is_within(path, sandbox.folder) || is_within(path, system_tmp()) || is_within(path, system_shm());
  };
  return sandbox.replaced.empty() && std::ranges::none_of(sandbox.passthrough, is_under_a_mount) &&
         mount_namespaces_work();
}

bool mount_namespaces_work() {
  const char* refusal = std::getenv("RERUNPROOF_NO_NAMESPACE");
  if (refusal != nullptr && std::string_view(refusal) == "1") return false;
  return can_isolate();
}

}  // namespace rerunproof
