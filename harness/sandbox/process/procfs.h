#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What /proc tells about a thread. A thread that has gone gives empty answers.
namespace rerunproof::procfs {

std::string entry(pid_t thread, std::string_view name);
std::string descriptor_entry(pid_t thread, int descriptor);

// Where a symbolic link leads. On failure it is empty, with errno set.
std::string link_target(const std::string& link);

// The processes in /proc, or the descriptors in a process's folder.
std::vector<int> numbers_in(const std::string& folder);

// The process under whose folder in /proc a path lies, or 0.
pid_t process_in(std::string_view path);

// The process that a descriptor stands for, or 0.
pid_t process_behind(pid_t thread, int descriptor);

// Whether it holds the master of the pseudo-terminal with this number.
bool holds_terminal(pid_t process, unsigned number);

pid_t process_of(pid_t thread);
bool is_only_thread(pid_t thread);
pid_t tracer_of(pid_t thread);  // The thread that traces it, or 0.
bool has_ended(pid_t thread);   // It waits to be reaped, and its process has no other thread.
std::pair<uid_t, gid_t> user_and_group(pid_t thread);
bool differs_in_namespace(pid_t thread, pid_t other, std::string_view kind);
std::string program_name(pid_t thread);

// Asleep, waiting for something other than the disk or the tracer; or dead.
bool is_idle(pid_t thread);

// How often it has gone to sleep.
std::uint64_t sleep_count(pid_t thread);

// What an idle thread is waiting for.
enum class Wait { Other, Time, Lock };
Wait wait_of(pid_t thread);

// Whether a lock was taken through this descriptor, and is still held.
bool holds_lock(pid_t thread, int descriptor);

// Whether its program is static or written in Go, so that a preloaded library cannot replace its clock.
bool ignores_preload(pid_t thread);

struct OpenFile {
  std::uint64_t position = 0;
  int flags = 0;
};
std::optional<OpenFile> open_file(pid_t thread, int descriptor);

// The path of the file that is mapped at an address.
std::string mapped_file(pid_t thread, std::uint64_t address);

}  // namespace rerunproof::procfs
