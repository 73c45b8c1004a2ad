#include "cli/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "model/error.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace {

constexpr std::size_t kUsualWidth = 80;
constexpr const char* kOutputLost = "cannot write to standard output";

}  // namespace

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::size_t terminal_width(int descriptor) {
  if (::isatty(descriptor) == 0 || environment("TERM") == "dumb") return 0;
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

bool wants_colour(int descriptor) { return terminal_width(descriptor) > 0 && environment("NO_COLOR").empty(); }

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_system_error(kOutputLost);
  flush_output();
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw_system_error(kOutputLost);
  if (std::ferror(stdout) != 0) throw Doubt(kOutputLost);
}

void hold_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The lowest free number is this one, and a write to it still fails.
    if (::fcntl(number, F_GETFD) < 0 && ::open("/dev/null", O_RDONLY) < 0) throw_system_error("cannot open /dev/null");
  }
}

}  // namespace rerunproof::cli
