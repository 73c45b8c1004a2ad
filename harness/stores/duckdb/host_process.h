#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/error.h"
#include "support/files.h"

namespace rerunproof::duckdb {

// DuckDB's own complaint, or word that it crashed.
struct Error : Doubt {
  using Doubt::Doubt;
};
struct OutOfTime : Doubt {
  OutOfTime() : Doubt("DuckDB ran out of time") {}
};

using Deadline = std::optional<std::chrono::steady_clock::time_point>;
using RawRow = std::vector<std::optional<std::string>>;

// A running rerunproof-duckdb. Starting one costs more than a typical read, so idle ones are kept.
class HostProcess {
 public:
  // Throws Doubt, saying what to install, if libduckdb cannot be loaded.
  static std::unique_ptr<HostProcess> borrow();
  static void give_back(std::unique_ptr<HostProcess> host);

  explicit HostProcess(const std::string& library);
  HostProcess(const HostProcess&) = delete;
  HostProcess& operator=(const HostProcess&) = delete;
  ~HostProcess();

  // Sends a request of host.h, and waits for the whole reply.
  void ask(char request, std::string_view text, const std::function<void(const RawRow&)>& visit = nullptr,
           Deadline deadline = {});
  // False if an exception left a reply half read.
  bool is_ready() const { return is_ready_; }

 private:
  void read_reply(const std::function<void(const RawRow&)>& visit);
  void read(void* into, std::size_t size);
  std::uint32_t read_number();
  void fill_buffer();
  int stop();

  pid_t process_ = 0;
  Descriptor socket_;
  std::vector<char> buffer_ = std::vector<char>(1U << 16U);
  std::string_view unread_;
  Deadline deadline_;
  bool is_ready_ = false;
};

}  // namespace rerunproof::duckdb
