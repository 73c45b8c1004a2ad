#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rerunproof {

// Something that happened to a traced thread. All but Gone leave it stopped.
struct Event {
  enum Kind {
    Gone,       // `number` is its status, as a shell gives it.
    Entering,   // A filtered call is about to happen.
    Returned,   // The call that Tracee::finish_call let through has ended; with no filter, it may also be beginning.
    Executed,   // It runs a new program; `number` is the id that the thread had before.
    Suspended,  // By job control. Only a thread that was seized reports it.
    Stopped,    // For any other reason; `number` is the signal that it was about to get, or 0.
  };
  Kind kind = Gone;
  pid_t thread = 0;
  int number = 0;
  std::chrono::milliseconds processor_time{0};  // If it is gone: its process's, with the children that it waited for.
};

// Waits for any thread that the calling thread traces, and for nothing else. Empty once there are none.
std::optional<Event> next_event();

struct CallEntry {
  std::uint32_t tag = 0;  // From the filter.
  std::uint64_t number = 0;
  std::array<std::uint64_t, 6> arguments = {};
};

// The kernel does not let this user look into the tracee.
struct Hidden {};

// A stopped thread. It can be killed at any moment, after which requests do nothing and questions get no answer.
class Tracee {
 public:
  explicit Tracee(pid_t thread) : thread_(thread) {}

  pid_t thread() const { return thread_; }

  // Follows its threads and children from now on, and kills them all if the tracer dies. False if refused.
  bool adopt() const;

  // The same for a process that is running, and has no filter. It stops soon after.
  bool seize() const;
  void stay_suspended() const;
  void resume(int signal = 0) const;
  void finish_call(int signal = 0) const;  // Resumes it until Event::Returned.
  // At Event::Entering. Neither resumes it.
  void skip_call(std::int64_t result) const;
  void set_call(const CallEntry& call) const;
  // At Event::Returned, with the call that the thread believes it made. Neither resumes it.
  void end_call(const CallEntry& call, std::int64_t result) const;
  void repeat_call(const CallEntry& call) const;

  std::optional<CallEntry> entry() const;      // At Event::Entering.
  std::optional<std::int64_t> result() const;  // At Event::Returned. Negative for an errno.

  // These throw Hidden, and give nothing for a bad address.
  bool read(std::uint64_t address, void* into, std::size_t size) const;
  bool write(std::uint64_t address, std::string_view bytes) const;
  std::optional<std::string> read_path(std::uint64_t address) const;

  template <typename Value>
  std::optional<Value> read(std::uint64_t address) const {
    Value value = {};
    return read(address, &value, sizeof value) ? std::optional(value) : std::nullopt;
  }

 private:
  pid_t thread_;
};

}  // namespace rerunproof
