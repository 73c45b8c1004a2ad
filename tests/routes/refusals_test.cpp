// What a pipeline gets when it dials a server that nothing stands in for.
#include <arpa/inet.h>
#include <sys/un.h>

#include "tests/routes/fixture.h"

namespace rerunproof::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A server of the user's, which never answers.
class RealServer {
 public:
  explicit RealServer(unsigned port, const char* host = "127.0.0.1", int type = SOCK_STREAM)
      : RealServer(sockaddr_in{AF_INET, htons(static_cast<in_port_t>(port)), {::inet_addr(host)}}, type) {}

  template <typename Address>
  RealServer(const Address& address, int type)
      : socket_(::socket(reinterpret_cast<const sockaddr&>(address).sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
        type_(type) {
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    if (type == SOCK_STREAM) ::listen(socket_.get(), SOMAXCONN);
  }

  // Since it was last asked.
  bool was_reached() const {
    bool found = false;
    while (type_ == SOCK_STREAM ? static_cast<bool>(Descriptor(::accept(socket_.get(), nullptr, nullptr)))
                                : ::recv(socket_.get(), nullptr, 0, 0) >= 0)
      found = true;
    return found;
  }

 private:
  Descriptor socket_;
  int type_;
};

std::string python(const std::string& code) { return "python3 -BS -c " + shell_quote("from socket import *\n" + code); }

class Refusals : public OwnNetwork {};

TEST_F(Refusals, ARunThatFailsNamesTheAddressAndTheLineThatLetsItThrough) {
  const RealServer server(8080);
  const std::string job = "exec 3<>/dev/tcp/127.0.0.1/8080; echo hello >&3; read -t 0.2 -u 3 || test $? -gt 128";
  EXPECT_EQ(replay(job), 3);
  EXPECT_THAT(report.reason.value_or(""), HasSubstr("It was refused a connection to 127.0.0.1:8080"));
  EXPECT_FALSE(server.was_reached());
  EXPECT_EQ(replay(job, "blind_spots: {'*': all is well}"), 3) << "a bare * names no server";
  EXPECT_EQ(replay(job, "network: true"), 3) << "that is about other machines";
  EXPECT_FALSE(server.was_reached());

  EXPECT_EQ(replay(job, "strict: true\n" + split(report.next_step, '`').at(1)), 0) << said;
  EXPECT_THAT(report.blind_spots,
              ElementsAre(AllOf(Field(&BlindSpot::name, "127.0.0.1:8080"), Field(&BlindSpot::accepted, true))));
  EXPECT_TRUE(server.was_reached());
}

TEST_F(Refusals, WhatThePipelineDoesWithoutIsANote) {
  const RealServer statistics(8125, "127.0.0.1", SOCK_DGRAM);
  const RealServer proxy(3128);
  const RealServer bus(sockaddr_un{AF_UNIX, "\0bus"}, SOCK_STREAM);
  EXPECT_EQ(replay("echo runs:1 > /dev/udp/127.0.0.1/8125\n"
                   "curl -sf --noproxy '*' https://telemetry.vendor.test/ping || true\n"
                   "curl -sf --noproxy '' --proxy http://127.0.0.1:3128 https://other.test || true\n" +
                       python("s = socket(AF_UNIX); s.connect_ex(b'\\0bus'.ljust(108, b'\\0'))"),
                   "strict: true"),
            0)
      << said;
  for (const char* name : {"a datagram to 127.0.0.1:8125", "telemetry.vendor.test:443", "127.0.0.1:3128", "@bus"})
    EXPECT_THAT(notes(), HasSubstr(name));
  EXPECT_FALSE(statistics.was_reached() || proxy.was_reached() || bus.was_reached());
}

TEST_F(Refusals, ADatabaseIsDoubtEvenIfThePipelineGoesOnWithoutIt) {
  const std::map<std::string, std::string> clients = {
      {R"(s.sendall(bytes.fromhex("0000000804d2162f")))", "- postgres: throwaway"},
      {R"(s.recv(999); s.sendall(bytes.fromhex("2000000105a6").ljust(36, b"\0")))", "- mysql: throwaway"},
      {R"(s.sendall(bytes(12) + bytes.fromhex("dd070000")))", "- mongodb: throwaway"},
      {R"(s.sendall(b"*1\r\n$4\r\nPING\r\n"))", "- redis: throwaway"},
      {R"(s.sendall(b"\0\x0bClickHouse"))",
       "Nothing can stand in for ClickHouse, so make a copy of it a `command` target"}};
  const RealServer server(7000);
  for (const auto& [code, line] : clients) {
    EXPECT_EQ(replay(python("s = create_connection(('127.0.0.1', 7000))\n" + code) + " || true"), 3) << said;
    EXPECT_THAT(report.next_step, HasSubstr(line));
  }
  EXPECT_EQ(replay("until : > /dev/tcp/broker/9092; do sleep 0.1; done"), 3) << "it need not wait for the timeout";
  EXPECT_THAT(report.reason.value_or(""), HasSubstr("broker:9092 (Kafka)"));
  EXPECT_FALSE(server.was_reached());
}

TEST_F(Refusals, AnotherMachineNeedsItsLine) {
  NEEDS_TOOL(shell("PATH=$PATH:/usr/sbin ip route add local 198.51.100.0/24 dev lo") == 0, "only root can add a route");
  const RealServer server(9000, "198.51.100.7");
  const std::string job = ": > /dev/tcp/198.51.100.7/9000";
  EXPECT_EQ(replay(job), 3);
  EXPECT_FALSE(server.was_reached());
  for (const char* line : {"network: true\nstrict: false", "blind_spots: {'198.51.100.*:9000': it only reads}"}) {
    EXPECT_EQ(replay(job, line), 0) << said;
    EXPECT_TRUE(server.was_reached());
  }
}

TEST_F(Refusals, InitNamesWhatItWasRefused) {
  const RealServer server(8080);
  EXPECT_EQ(shell("rerunproof init -- sh -c 'curl -s --noproxy \\* -T /etc/passwd localhost:8080/rows; true'"), 3);
  EXPECT_THAT(said, AllOf(HasSubstr("left no data"), HasSubstr(":8080"), HasSubstr("blind_spots")));
  EXPECT_FALSE(server.was_reached());
}

// The server starts late, so that the first polls find nobody.
const std::string kOwnServer = R"(
(sleep 0.2; exec python3 -BS -m http.server --bind 127.0.0.1 $port 2>/dev/null >&2) &
until (: > /dev/tcp/127.0.0.1/$port) 2>/dev/null; do sleep 0.02; done
curl -sf --noproxy '*' localhost:$port/job.sh > /dev/null
kill $!)";

TEST_F(Refusals, AServerThatThePipelineStartsIsItsOwn) {
  for (const char* port : {"8000", "6379", "$((20000 + $(od -An -N1 -tu1 /dev/urandom)))"}) {
    EXPECT_EQ(replay(std::string("port=") + port + kOwnServer, "strict: true"), 0) << port << said;
    EXPECT_THAT(notes(), Not(HasSubstr("refused")));
  }
}

TEST_F(Refusals, ItsOwnServerHasItsPortThoughARealOneOrAnotherJobDoes) {
  const RealServer server(8000);
  EXPECT_EQ(replay("port=8000" + kOwnServer), 0) << said;
  EXPECT_FALSE(server.was_reached());
  EXPECT_EQ(replay("port=8001" + kOwnServer + "; sleep 0.3", "",
                   "rerunproof run --only replay --out ../other & other=$!; trap 'wait $other || exit 9' EXIT;"),
            0)
      << said;
}

TEST_F(Refusals, ASearchForAFreePortEnds) {
  EXPECT_EQ(replay("port=7000; while (: > /dev/tcp/127.0.0.1/$port) 2>/dev/null; do port=$((port + 1)); done; test "
                   "$port = 7000"),
            0)
      << said;
}

class CommandTarget : public OwnNetwork {
 protected:
  void SetUp() override {
    OwnNetwork::SetUp();
    folder.write("../store/rows.csv", "id\n");
    folder.write("../landing/day.csv", "1\n");
  }

  void write_config(const std::string& name, const std::string& run, const std::string& also = "true") {
    folder.write(name, "run: " + run + R"(
targets:
  - command:
      relations: {rows: cat ../store/rows.csv}
      restore: cp ../store/$RERUNPROOF_SNAPSHOT ../store/rows.csv
      snapshot: cp ../store/rows.csv ../store/$RERUNPROOF_SNAPSHOT; )" +
                           also);
  }
};

TEST_F(CommandTarget, ThePipelineChangesNoRealFile) {
  write_config("rerunproof.yaml", "cat ../landing/* >> ../store/rows.csv; rm -f ../landing/*");
  EXPECT_EQ(run("--only replay"), 0) << said;
  write_config("rerunproof.yaml", "cat ../landing/* >> ../store/rows.csv");
  EXPECT_EQ(run("--only replay"), 1) << said;
  EXPECT_EQ(folder.read("../landing/day.csv") + folder.read("../store/rows.csv"), "1\nid\n");
}

TEST_F(CommandTarget, OnlyTheServerThatItsOwnCommandsDialIsReal) {
  const RealServer store(7001);
  const RealServer other(7002);
  write_config(
      "rerunproof.yaml",
      "bash -c 'echo 1 >> ../store/rows.csv; echo x > /dev/tcp/127.0.0.1/7002; echo x > /dev/tcp/127.0.0.1/7001'",
      "bash -c 'echo x > /dev/tcp/localhost/7001'");
  EXPECT_EQ(run("--only replay"), 1) << said;
  EXPECT_THAT(notes(), AllOf(HasSubstr(":7002"), Not(HasSubstr(":7001"))));
  EXPECT_THAT(report.blind_spots, IsEmpty());
  EXPECT_FALSE(other.was_reached());
}

TEST_F(CommandTarget, ASecondRunOnTheSameStoreIsRefusedBeforeItsSnapshot) {
  write_config("slow.yaml", "sleep 100");
  write_config("rerunproof.yaml", "echo 1 >> ../store/rows.csv", "touch ../store/second");
  EXPECT_EQ(shell(R"(rerunproof run slow.yaml --out ../slow & first=$!
    until ls ../store/rerunproof_* > /dev/null 2>&1; do kill -0 $first || exit 9; sleep 0.02; done
    rerunproof run --out ../out; status=$?; kill $first; wait; exit $status)"),
            2);
  EXPECT_THAT(said, HasSubstr("another rerunproof is using"));
  EXPECT_FALSE(std::filesystem::exists(folder / "../store/second"));
  EXPECT_EQ(run("--only replay"), 1) << "once the first has gone";
}

TEST_F(CommandTarget, AStoreOnAnotherMachineCannotBeSharded) {
  write_config("rerunproof.yaml", "true", "bash -c 'echo x > /dev/tcp/warehouse.corp.test/443'");
  EXPECT_EQ(run("--shard 1/2"), 2);
  EXPECT_THAT(said, HasSubstr("--shard cannot go with a command target on another machine (warehouse.corp.test:443)"));
}

}  // namespace
}  // namespace rerunproof::test
