#include "engine/exec/clock.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>

#include "model/error.h"
#include "support/helpers.h"

namespace rerunproof {
namespace {

bool exists(const std::string& path) {
  std::error_code unreachable;
  return std::filesystem::exists(path, unreachable);
}

std::string find_faketime() {
  if (const char* named = std::getenv("RERUNPROOF_LIBFAKETIME")) return exists(named) ? named : "";
  utsname machine = {};
  ::uname(&machine);
  for (const std::string& folder : {fmt::format("/usr/lib/{}-linux-gnu", machine.machine), std::string("/usr/lib64"),
                                    std::string("/usr/lib"), std::string("/usr/local/lib")}) {
    std::string library = folder + "/faketime/libfaketimeMT.so.1";
    if (exists(library)) return library;
  }
  return {};
}

}  // namespace

const std::string& faketime_library() {
  static const std::string library = find_faketime();
  return library;
}

Abilities machine_abilities() {
  return {.moves_clock = !faketime_library().empty() && exists("/usr/share/zoneinfo/Pacific/Kiritimati")};
}

Preload moved_clock(Duration offset) {
  if (faketime_library().empty()) {
    throw Doubt("moving the clock, as a batch's `at` asks, needs libfaketime: apt-get install libfaketime");
  }
  return {helper_path("rerunproof-sleep.so") + ":" + faketime_library(),
          {{"FAKETIME", fmt::format("{:+}", std::chrono::ceil<std::chrono::seconds>(offset).count())},
           {"FAKETIME_DONT_FAKE_MONOTONIC", "1"},
           // The workaround for timed waits makes a JVM spin, and is not needed while the monotonic clock is real.
           {"FAKETIME_FORCE_MONOTONIC_FIX", "0"},
           // Files' times move too, so Python would take the project's bytecode for stale, and write over it.
           {"PYTHONDONTWRITEBYTECODE", "1"}}};
}

}  // namespace rerunproof
