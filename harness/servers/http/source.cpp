#include <fmt/core.h>

#include <future>

#include "model/error.h"
#include "model/text.h"
#include "model/urls.h"
#include "servers/http/proxy.h"
#include "servers/http/webhooks.h"
#include "servers/relay/sockets.h"
#include "support/cancellation.h"
#include "support/guarded.h"

namespace rerunproof {
namespace http {
namespace {

using namespace std::chrono_literals;

constexpr auto kListenTick = 3ms;
constexpr std::size_t kLongestPointName = 200;

// One life of a source's program.
class SourceProgram {
 public:
  SourceProgram(const ServerSpec& spec, const ServerContext& context) : name_(spec.source) {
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
  HttpSource(ServerSpec spec, ServerContext context, Duration timeout)
      : spec_(std::move(spec)),
        context_(std::move(context)),
        timeout_(timeout),
        proxy_({.name = std::bind_front(&HttpSource::point_of, this),
                .answer = std::bind_front(&HttpSource::answer, this),
                .unavailable = make_reply(503, "Service Unavailable", "text/plain", "Service Unavailable\n")}) {}
  HttpSource(const HttpSource&) = delete;
  HttpSource& operator=(const HttpSource&) = delete;
  ~HttpSource() override { take_program(); }

  Variables environment() const override {
    return {{SourceSpec{spec_.source}.variable(), "http://" + spec_.address()}};
  }
  void serve(Client& client) override { proxy_.serve(client); }

  // `setup` and `deliver` may have yet to make what it serves. The pipeline's own timeouts must not count its start.
  void begin(Stage stage) override {
    life_.lock()->is_wanted = true;
    if (stage != Stage::Setup && stage != Stage::Deliver) running_port();
  }

  void interrupt() override { take_program(); }
  void abandon() override { take_program(); }
  void settle() override {
    if (const std::unique_ptr<SourceProgram> program = take_program()) program->stop();
  }

 private:
  struct Life {
    bool is_wanted = false;
    std::unique_ptr<SourceProgram> program;
  };

  std::unique_ptr<SourceProgram> take_program() { return std::exchange(*life_.lock(), {}).program; }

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
  Operation point_of(const Message& request, const Client& /*client*/) const {
    const std::string path =
        percent_encoded(request.target.substr(0, std::min(request.target.find('?'), kLongestPointName)), "/%:=,@");
    const bool only_reads = request.method == "GET" || request.method == "HEAD" || request.method == "OPTIONS";
    return {.call = "source " + spec_.source,
            .path = request.method + " " + path,
            .wire = {.to_source = true, .only_reads = only_reads, .removes = request.method == "DELETE"},
            .shape = request.method + " " + without_numbers(path)};
  }

  std::optional<Message> answer(const Message& request, const Client& client) {
    const int port = running_port();
    std::optional<Message> reply = port == 0 ? std::nullopt : ask(port, request);
    if (!reply) return reply;
    // A link to the next page must not lead past the proxy.
    const std::string host = request.header("Host").empty() ? spec_.address() : request.header("Host");
    const std::string origin = origin_of(client.channel.has_tls(), host);
    for (const char* name : {"127.0.0.1", "localhost"}) {
      const std::string own = fmt::format("{}:{}", name, port);
      const auto relink = [&](std::string& text) {
        text = replace_all(replace_all(std::move(text), "http://" + own, origin), own, host);
      };
      for (auto& field : reply->headers) relink(field.second);
      if (reply->header("Content-Encoding").empty()) relink(reply->body);
    }
    return reply;
  }

  ServerSpec spec_;
  ServerContext context_;
  Duration timeout_;
  Guarded<Life> life_;
  Proxy proxy_;
};

bool is_request(std::string_view first_bytes) {
  const std::size_t space = first_bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return space >= 3 && space != std::string_view::npos && first_bytes.substr(space).starts_with(" /");
}

}  // namespace
}  // namespace http

extern const ServerKind kHttp = {
    .name = "http",
    .noun = "HTTP",
    .recognises = http::is_request,
    .make_endpoint = [](const ServerSpec& spec, const Config& config, const ServerContext& context) {
      return spec.command ? std::make_unique<http::HttpSource>(spec, context, config.timeout)
                          : http::make_webhooks(config, context);
    }};

}  // namespace rerunproof
