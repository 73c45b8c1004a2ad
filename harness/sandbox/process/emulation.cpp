#include "sandbox/process/emulation.h"

#include <sys/ptrace.h>

#include <cerrno>
#include <fstream>
#include <string>

#include "model/error.h"

namespace rerunproof {
namespace {

#ifdef __x86_64__
constexpr const char* kUseTheNativeBuild =
    "On Apple Silicon or another ARM machine, use the AArch64 build of rerunproof, in a linux/arm64 image "
    "(docker run --platform linux/arm64).";
#else
constexpr const char* kUseTheNativeBuild =
    "On an Intel or AMD machine, use the x86-64 build of rerunproof, in a linux/amd64 image "
    "(docker run --platform linux/amd64).";
#endif

// Rosetta has part of ptrace, so it is known by the processor that it makes up.
bool is_under_rosetta() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line) && !line.empty();) {
    if (line.find("VirtualApple") != std::string::npos) return true;
  }
  return false;
}

// A kernel answers that there is no such process, or that this is not permitted.
bool lacks_ptrace() { return ::ptrace(PTRACE_CONT, 0, nullptr, nullptr) != 0 && errno == ENOSYS; }

}  // namespace

void require_no_emulator() {
  if (is_under_rosetta())
    throw Doubt("cannot trace the pipeline under emulation: Rosetta is running this program", kUseTheNativeBuild);
  if (lacks_ptrace())
    throw Doubt("cannot trace the pipeline under emulation: ptrace is missing, as under QEMU", kUseTheNativeBuild);
}

}  // namespace rerunproof
