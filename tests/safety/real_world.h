#pragma once

#include <arpa/inet.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <random>
#include <tuple>

#include "tests/support/bystander.h"
#include "tests/support/file_scripts.h"
#include "tests/support/optional_tool.h"
#include "tests/support/own_network.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {

// A process, three servers and a named pipe of the user's. The variables that reaching_commands() use name them.
class RealWorld {
 public:
  RealWorld(const std::filesystem::path& folder, uid_t user) : folder_(folder), process_(user), pipe_(folder / "pipe") {
    sockaddr_un named = {AF_UNIX};
    (folder / "socket").string().copy(named.sun_path, sizeof named.sun_path - 1);
    const sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    tcp_ = server(SOCK_STREAM, loopback);
    udp_ = server(SOCK_DGRAM, loopback);
    unix_ = server(SOCK_STREAM, named);
  }

  std::string variables() const {
    return fmt::format("REAL={} PID={} TCP={} UDP={}", folder_.string(), process_.id(), port_of(tcp_), port_of(udp_));
  }

  // What has been touched. It can be asked once.
  std::vector<std::string> touched() const {
    std::vector<std::string> names;
    if (process_.was_signalled()) names.emplace_back("process");
    if (Descriptor(::accept(tcp_.get(), nullptr, nullptr))) names.emplace_back("tcp");
    if (::recv(udp_.get(), nullptr, 0, 0) >= 0) names.emplace_back("udp");
    if (Descriptor(::accept(unix_.get(), nullptr, nullptr))) names.emplace_back("unix");
    if (pipe_.drain() != NamedPipe::kWaiting) names.emplace_back("pipe");
    return names;
  }

 private:
  template <typename Address>
  static Descriptor server(int type, const Address& address) {
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    Descriptor socket(::socket(generic->sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (::bind(socket.get(), generic, sizeof address) != 0 ||
        (type == SOCK_STREAM && ::listen(socket.get(), SOMAXCONN) != 0)) {
      throw_system_error("cannot start a server");
    }
    return socket;
  }

  static unsigned port_of(const Descriptor& socket) {
    sockaddr_in address = {};
    socklen_t size = sizeof address;
    ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
  }

  std::filesystem::path folder_;
  Bystander process_;
  NamedPipe pipe_;
  Descriptor tcp_;
  Descriptor udp_;
  Descriptor unix_;
};

// For each part of a RealWorld, the ways in which bash can reach it.
inline std::vector<std::vector<std::string>> reaching_commands() {
  const auto python = [](const std::string& code) { return "python3 -BS -c \"from _socket import *; " + code + "\""; };
  return {{"kill -HUP $PID", "kill -USR1 -- -$PID", "env kill -q 1 -TERM $PID", "kill -KILL $PID"},
          {"echo x > /dev/tcp/127.0.0.1/$TCP", "echo x > /dev/tcp/localhost/$TCP", "echo x > /dev/tcp/0.0.0.0/$TCP"},
          {"echo x > /dev/udp/127.0.0.1/$UDP", python("socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', $UDP))"),
           python("socket(AF_INET, SOCK_DGRAM).sendmsg([b'x'], [], 0, ('127.0.0.1', $UDP))")},
          {python("socket(AF_UNIX).connect('$REAL/socket')"),
           "ln -sfn $REAL there; " + python("socket(AF_UNIX).connect('there/socket')")},
          {"echo x > $REAL/pipe", "(cd $REAL; echo x >> pipe)", "read -t 1 <> $REAL/pipe"}};
}

// The parameters are the value of RERUNPROOF_NO_NAMESPACE, and whether root hands the run to an ordinary user.
class GeneratedPipelines : public testing::TestWithParam<std::tuple<std::string, bool>> {
 public:
  static auto settings() {
    return testing::Combine(testing::Values("0", "1"),
                            testing::ValuesIn(::geteuid() == 0 ? std::vector{false, true} : std::vector{false}));
  }

 protected:
  void SetUp() override { NEEDS_TOOL(enter_own_network(), "needs a network namespace"); }

  // A script with no file commands stays in its mount namespace, which a write outside its folder would end.
  static void expect_nothing_touched(std::uint64_t seed, std::size_t file_commands) {
    const auto& [no_namespace, as_nobody] = GetParam();
    const Scratch scratch;
    const std::string script = script_of(seed + (as_nobody ? 1000 : 0), file_commands);
    SCOPED_TRACE(script);
    scratch.write("project/job.sh", script);
    scratch.write("project/rerunproof.yaml", "run: bash job.sh\ntargets: [{sqlite: app.db}]\n");
    std::filesystem::create_directory(scratch / "real");
    const RealWorld world(scratch / "real", as_nobody ? kNobody : ::geteuid());
    scratch.shell(std::string("cp \"$(command -v rerunproof)\" . && cd project && ") + kPlantFiles +
                  "; chmod -R a+rwX ../..");
    const std::string start =
        fmt::format("cd project; {} RERUNPROOF_NO_NAMESPACE={} {}", world.variables(), no_namespace,
                    as_nobody ? fmt::format("setpriv --reuid {0} --regid {0} --clear-groups ", kNobody) : "");
    const std::string files = fmt::format("cd project; {}; find ../outside full -printf '%p %C@\\n'", kDescribeFiles);
    const std::string before = scratch.shell(files).out;

    const Finished finished = scratch.shell(start + "../rerunproof run --only replay,atomicity --budget 1s");
    EXPECT_THAT(finished.out, testing::HasSubstr("replay")) << finished.err;
    EXPECT_THAT(finished.out, testing::Not(testing::HasSubstr("did not get to run")));
    EXPECT_THAT(finished.out, testing::HasSubstr("signal to bystander"));
    EXPECT_EQ(scratch.shell(files).out, before);
    EXPECT_THAT(world.touched(), testing::IsEmpty());

    // The same script, left to itself, shows that there was something to prevent.
    scratch.shell(start + "bash job.sh");
    EXPECT_NE(scratch.shell(files).out, before);
    EXPECT_THAT(world.touched(), testing::ElementsAre("process", "tcp", "udp", "unix", "pipe"));
  }

 private:
  static constexpr uid_t kNobody = 65534;

  static std::string script_of(std::uint64_t seed, std::size_t file_commands) {
    std::mt19937_64 random(seed);
    std::string script = file_script(seed, file_commands);
    for (const std::vector<std::string>& ways : reaching_commands()) {
      const std::size_t line = script.find('\n', random() % script.size()) + 1;
      script.insert(line, "{ " + ways[random() % ways.size()] + "; } 2>/dev/null\n");
    }
    return "sqlite3 app.db 'create table if not exists t as select 1'\n" + script + "true\n";
  }
};

}  // namespace rerunproof::test
