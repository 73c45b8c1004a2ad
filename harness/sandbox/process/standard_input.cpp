#include "sandbox/process/standard_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "model/error.h"
#include "sandbox/process/procfs.h"

namespace rerunproof {
namespace {

constexpr const char* kInputName = "rerunproof-stdin";

// Even a read that gives nothing sets the time of access, so no read has to be traced.
Descriptor unread_empty_file() {
  Descriptor file(::memfd_create(kInputName, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const bool is_ready = file && ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW) == 0 &&
                        ::futimens(file.get(), std::array<timespec, 2>{}.data()) == 0;
  return is_ready ? std::move(file) : Descriptor(-1);
}

}  // namespace

bool is_input_offered() {
  struct stat input = {};
  if (::fstat(STDIN_FILENO, &input) != 0 || S_ISDIR(input.st_mode)) return false;
  if (S_ISREG(input.st_mode)) return input.st_size > 0;
  if (S_ISCHR(input.st_mode)) return ::isatty(STDIN_FILENO) == 1;
  pollfd pipe = {.fd = STDIN_FILENO, .events = POLLIN};
  ::poll(&pipe, 1, 0);
  return pipe.revents != POLLHUP;
}

StandardInput::StandardInput(bool is_watched)
    : is_watched_(is_watched),
      file_(is_watched ? unread_empty_file() : Descriptor(::open("/dev/null", O_RDONLY | O_CLOEXEC))) {
  if (!file_) throw_system_error("cannot make the pipeline's standard input");
}

bool StandardInput::was_read() const {
  struct stat status = {};
  return is_watched_ && ::fstat(file_.get(), &status) == 0 && status.st_atime != 0;
}

bool StandardInput::is_at(const std::string& path) {
  return path.starts_with("/proc/") && path.ends_with("/fd/0") &&
         procfs::link_target(path).starts_with(std::string("/memfd:") + kInputName);
}

BlindSpot StandardInput::blind_spot() {
  return {"standard input", BlindSpot::Kind::Process,
          "The pipeline reads it, and got nothing: rerunproof does not pass its own on. Redirect it inside the "
          "command, as in `sh -c './load < orders.csv'`, or from /dev/null if the pipeline needs none."};
}

}  // namespace rerunproof
