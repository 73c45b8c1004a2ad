#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "sandbox/process/tracee.h"

namespace rerunproof {

// The call that the kernel is to carry out in place of the one that a tracee made.
struct Redirection {
  // A string that the tracee has, or one that it is to be given.
  using Word = std::variant<std::uint64_t, std::string>;

  std::optional<std::uint64_t> number;
  std::map<int, std::uint64_t> values;     // By the argument's index.
  std::map<int, std::string> bytes;        // The argument points to these, and a NUL.
  std::map<int, std::vector<Word>> lists;  // The argument points to pointers, and a null one.
  std::optional<std::int64_t> result;      // What the tracee is told if that call succeeds.

  bool needs_memory() const { return !bytes.empty() || !lists.empty(); }
  explicit operator bool() const { return number || !values.empty() || needs_memory(); }
};

// Changes calls as they enter the kernel, and hides the change when they return.
// New arguments go to memory that is mapped for the purpose, since Go leaves no room below a stack pointer.
class Redirector {
 public:
  // At Event::Entering. If false, the thread has been resumed to map that memory, and will make its call again.
  bool has_room(const Tracee& tracee, const CallEntry& entry, const Redirection& redirection);

  // Then this. The caller must resume the thread with Tracee::finish_call.
  void apply(const Tracee& tracee, const CallEntry& entry, const Redirection& redirection);

  // At every Event::Returned, before the thread is resumed. Throws Doubt if no memory was to be had.
  void finish(const Tracee& tracee);

  // The thread is gone, or runs another program.
  void forget(pid_t thread) { threads_.erase(thread); }

 private:
  struct Thread {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::optional<CallEntry> original;  // While a changed call is under way.
    std::optional<std::int64_t> result;
    bool is_mapping = false;
  };

  std::unordered_map<pid_t, Thread> threads_;
};

}  // namespace rerunproof
