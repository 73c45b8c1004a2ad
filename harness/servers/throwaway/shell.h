#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace rerunproof {

struct Account {
  uid_t user = ::geteuid();
  gid_t group = ::getegid();
};

// A script of the harness's own, in a session of its own, so that Ctrl-C leaves the harness to end it in order.
class Shell {
 public:
  struct Setting {
    std::vector<std::string> arguments;  // The last is also its working folder.
    std::vector<std::string> env;        // Of two with one name, the later counts.
    Account owner = {};
    std::vector<std::string> writable = {};  // If any is given, the kernel refuses other writes, where it has Landlock.
    bool may_connect = true;                 // If not, connect() works only for a process that is traced.
  };

  // Throws Doubt.
  Shell(const std::string& script, const Setting& setting);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  // Ends its standard input, and waits for it.
  ~Shell();

  // Sends a line to its standard input.
  void tell(const std::string& line) const;

  bool has_ended() { return reap(false); }
  void await_end() { reap(true); }
  // Waits for its end. Throws Doubt, which starts with `what`, and Cancelled.
  void require_success(const std::string& what);
  // The end of what it has printed.
  std::string output() const;

 private:
  bool reap(bool waits);

  Descriptor log_;
  Descriptor input_;
  pid_t process_ = 0;
  std::optional<int> status_;
};

}  // namespace rerunproof
