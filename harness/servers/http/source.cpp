#include "servers/http/source.h"

#include <fmt/core.h>

#include <future>

#include "model/error.h"
#include "model/text.h"
#include "servers/http/proxy.h"
#include "servers/relay/sockets.h"
#include "support/cancellation.h"

namespace rerunproof::http {
namespace {

using namespace std::chrono_literals;

constexpr auto kListenTick = 3ms;
constexpr auto kTimeToFinish = 10s;  // For a dead client's request.
constexpr std::size_t kLongestPointName = 200;

// One life of a source's program.
class SourceProgram {
 public:
  SourceProgram(const SourceSpec& spec, const ServerContext& context) : name_(spec.name) {
    Command command = spec.command;
    for (std::string& word : command.words) word = replace_all(word, "{port}", std::to_string(port()));
    ending_ = std::async(std::launch::async, context.serve, std::move(command), std::cref(must_stop_));
  }
  SourceProgram(const SourceProgram&) = delete;
  SourceProgram& operator=(const SourceProgram&) = delete;
  ~SourceProgram() { must_stop_ = true; }

  int port() const { return port_.number(); }

  void await_listening(Duration timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!wire::connect_to(port())) {
      if (ending_.wait_for(kListenTick) == std::future_status::ready)
        throw Doubt(fmt::format("the source {} ended before it listened: it {}", name_, ending_.get()));
      if (std::chrono::steady_clock::now() > deadline)
        throw Doubt(fmt::format("the source {} does not listen on 127.0.0.1, port {{port}}, within `timeout`", name_));
    }
  }

  // Throws Doubt if it had ended by itself.
  void stop() {
    const bool has_ended = ending_.wait_for(0s) == std::future_status::ready;
    must_stop_ = true;
    const std::string ending = ending_.get();
    if (has_ended) throw Doubt(fmt::format("the source {} ended in the middle of a run: it {}", name_, ending));
  }

 private:
  std::string name_;
  wire::ReservedPort port_;
  std::atomic<bool> must_stop_ = false;
  std::future<std::string> ending_;  // Last, since destroying it waits for the program.
};

// /orders/*/lines, for /orders/17/lines.
std::string without_numbers(const std::string& path) {
  std::vector<std::string> parts = split(path, '/');
  for (std::string& part : parts) {
    if (part.find_first_of("0123456789") != std::string::npos) part = "*";
  }
  return join(parts, "/");
}

class HttpSource : public Endpoint {
 public:
  HttpSource(SourceSpec spec, ServerContext context, Duration timeout)
      : spec_(std::move(spec)),
        context_(std::move(context)),
        timeout_(timeout),
        proxy_({.name = std::bind_front(&HttpSource::point_of, this),
                .answer = std::bind_front(&HttpSource::answer, this),
                .unavailable = make_reply(503, "Service Unavailable", "text/plain", "Service Unavailable\n")}) {}
  HttpSource(const HttpSource&) = delete;
  HttpSource& operator=(const HttpSource&) = delete;
  ~HttpSource() override { take_program(); }

  std::map<std::string, std::string> environment(Door door) const override {
    std::map<std::string, std::string> variables = direct_to_loopback();
    variables[spec_.variable()] = "http://" + address(door);
    return variables;
  }
  std::string address(Door door) const override { return proxy_.doors().address(door); }
  void listen(WireListener listener) override { proxy_.listen(std::move(listener)); }

  // `setup` and `deliver` may have yet to make what it serves. The pipeline's own timeouts must not count its start.
  void begin(Stage stage) override {
    life_.lock()->is_wanted = true;
    if (stage != Stage::Setup && stage != Stage::Deliver) running_port();
  }

  void settle() override {
    const std::unique_ptr<SourceProgram> program = hang_up(kTimeToFinish);
    if (program) program->stop();
    while (!proxy_.hang_up(kTimeToFinish)) throw_if_cancelled();
    proxy_.reopen();
  }

  void abandon() override {
    hang_up(0s);
    proxy_.abandon(kTimeToFinish);
  }

 private:
  struct Life {
    bool is_wanted = false;
    std::unique_ptr<SourceProgram> program;
  };

  std::unique_ptr<SourceProgram> take_program() { return std::exchange(*life_.lock(), {}).program; }

  std::unique_ptr<SourceProgram> hang_up(std::chrono::milliseconds patience) {
    proxy_.hang_up(patience);
    return take_program();
  }

  // 0 between commands.
  int running_port() {
    const auto life = life_.lock();
    if (life->is_wanted && !life->program) {
      auto program = std::make_unique<SourceProgram>(spec_, context_);
      program->await_listening(timeout_);
      life->program = std::move(program);
    }
    return life->program ? life->program->port() : 0;
  }

  // The query is left out, as it may hold a time or a token.
  Operation point_of(const Message& request) const {
    const std::string path =
        percent_encoded(request.target.substr(0, std::min(request.target.find('?'), kLongestPointName)), "/%:=,@");
    const bool only_reads = request.method == "GET" || request.method == "HEAD" || request.method == "OPTIONS";
    return {.call = "source " + spec_.name,
            .path = request.method + " " + path,
            .wire = {.to_source = true, .only_reads = only_reads},
            .shape = request.method + " " + without_numbers(path)};
  }

  std::optional<Message> answer(const Message& request, Door door) {
    const int port = running_port();
    std::optional<Message> reply = port == 0 ? std::nullopt : ask(port, request);
    if (!reply) return reply;
    // A link to the next page must not lead past the proxy.
    for (const char* host : {"127.0.0.1", "localhost"}) {
      const std::string own = fmt::format("{}:{}", host, port);
      for (auto& field : reply->headers) field.second = replace_all(field.second, own, address(door));
      if (reply->header("Content-Encoding").empty())
        reply->body = replace_all(std::move(reply->body), own, address(door));
    }
    return reply;
  }

  SourceSpec spec_;
  ServerContext context_;
  Duration timeout_;
  Guarded<Life> life_;
  Proxy proxy_;
};

}  // namespace

std::unique_ptr<Endpoint> make_source(const SourceSpec& spec, const ServerContext& context, Duration timeout) {
  return std::make_unique<HttpSource>(spec, context, timeout);
}

}  // namespace rerunproof::http
