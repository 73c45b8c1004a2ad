#include "sandbox/workspace/file_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>
#include <thread>
#include <utility>

namespace rerunproof {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t large_file = 16 << 20;
constexpr std::int64_t read_in_a_millisecond = 1 << 20;

// The kernel refuses a read lease on a file that is open, or mapped, for writing.
bool open_for_writing(int file) {
  ::fcntl(file, F_SETSIG, SIGURG);  // A broken lease would otherwise send SIGIO, which kills.
  if (::fcntl(file, F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
  ::fcntl(file, F_SETLEASE, F_UNLCK);
  return false;
}

}  // namespace

std::int64_t nanoseconds_of(const timespec& time) {
  constexpr std::int64_t furthest = INT64_MAX / second - 1;
  return std::clamp<std::int64_t>(time.tv_sec, -furthest, furthest) * second + time.tv_nsec;
}

FileCache::FileCache(const std::filesystem::path& root) {
  struct statfs system {};
  if (::statfs(root.c_str(), &system) != 0) return;
  watch_access_ = system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC;
  usable_ = !watch_access_ || (system.f_flags & ST_NOATIME) == 0;
}

FileCache::Stamp FileCache::stamp_of(const struct stat& status) const {
  return {status.st_dev,
          nanoseconds_of(status.st_ctim),
          nanoseconds_of(status.st_mtim),
          watch_access_ ? nanoseconds_of(status.st_atim) : 0,
          status.st_size,
          status.st_mode,
          status.st_nlink};
}

Tree FileCache::find(const struct stat& status) {
  const auto entry = known_.find(status.st_ino);
  if (entry == known_.end() || entry->second.stamp != stamp_of(status)) return {};
  entry->second.used = true;
  return entry->second.file;
}

bool FileCache::watch(int file, struct stat& status) const {
  if (watch_access_ && status.st_atim.tv_sec != 0) {
    const std::array<timespec, 2> times{{{0, 0}, {0, UTIME_OMIT}}};
    if (::futimens(file, times.data()) != 0) return false;
  }
  return ::fstat(file, &status) == 0 && settled(status) && !open_for_writing(file);
}

bool FileCache::settled(const struct stat& status) {
  timespec tick{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &tick);
  // A round time suggests a file system that keeps coarser times than the kernel does.
  const std::int64_t granularity = status.st_ctim.tv_nsec % 1'000'000 == 0 ? 2 * second : 1000;
  return nanoseconds_of(status.st_ctim) + granularity < nanoseconds_of(tick);
}

void FileCache::await_settling(const struct stat& status) {
  if (status.st_size < large_file) return;
  for (std::int64_t left = status.st_size; left > 0 && !settled(status); left -= read_in_a_millisecond) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void FileCache::remember(const struct stat& status, const Tree& file) {
  if (usable_) known_[status.st_ino] = {stamp_of(status), file, true};
}

void FileCache::forget_unused() {
  for (auto entry = known_.begin(); entry != known_.end();) {
    entry = std::exchange(entry->second.used, false) ? std::next(entry) : known_.erase(entry);
  }
}

}  // namespace rerunproof
