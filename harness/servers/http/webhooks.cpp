#include "servers/http/webhooks.h"

#include <algorithm>
#include <fstream>
#include <mutex>

#include "model/text.h"
#include "model/urls.h"
#include "servers/http/proxy.h"

namespace rerunproof::http {
namespace {

namespace fs = std::filesystem;

class Webhooks : public Endpoint {
 public:
  Webhooks(const Config& config, fs::path files)
      : urls_(config.webhooks),
        takes_any_post_(config.takes_any_post),
        files_(std::move(files)),
        proxy_({.name = std::bind_front(&Webhooks::point_of, this),
                .answer = std::bind_front(&Webhooks::answer, this),
                .unavailable = make_reply(503, "Service Unavailable", "text/plain", "Service Unavailable\n")}) {}

  void serve(Client& client) override { proxy_.serve(client); }

  void report_changes(const std::function<void(const Operation&)>& listener) override {
    const std::lock_guard lock(mutex_);
    on_change_ = listener;
  }

 private:
  // The entry of `side_effects` that the request is under. Empty if there is none.
  std::string url_of(const Message& request, const Client& client) const {
    for (const std::string& url : urls_) {
      const Url parts = parse_url(url);
      const auto names_it = [&](const std::string& address) { return client.dialled.matches(address); };
      if (std::ranges::any_of(parts.addresses(), names_it) && request.target.starts_with(parts.path)) return url;
    }
    const bool is_taken = takes_any_post_ && request.method == "POST" && client.dialled.port != 0;
    return is_taken ? origin_of(client.channel.has_tls(), request.header("Host")) : "";
  }

  std::optional<Operation> point_of(const Message& request, const Client& client) const {
    if (url_of(request, client).empty()) return std::nullopt;
    return Operation{
        .call = "webhook", .path = request.method + " " + without_ids(request), .wire = {.is_notice = true}};
  }

  std::optional<Message> answer(const Message& request, const Client& client) {
    std::string body = request.body;
    std::ranges::replace_if(
        body, [](char letter) { return letter == '\n' || letter == '\0'; }, ' ');
    const std::string file = notice_file_of(url_of(request, client));
    const std::lock_guard lock(mutex_);
    if (fs::create_directories(files_.string() + std::string(kWebhooksFolder)))
      report({.effect = Effect::MakeFolder, .path = std::string(kWebhooksFolder)});
    const bool is_new = !fs::exists(files_.string() + file);
    if (!(std::ofstream(files_.string() + file, std::ios::app)
          << request.method << ' ' << without_ids(request) << ' ' << body << std::endl))
      throw_system_error("cannot keep a notice");
    report({.effect = is_new ? Effect::Create : Effect::Write, .path = file});
    return make_reply(200, "OK", "application/json", "{}");
  }

  void report(const Operation& change) const { on_change_ ? on_change_(change) : void(); }

  const std::vector<std::string> urls_;
  const bool takes_any_post_;
  const fs::path files_;
  std::mutex mutex_;
  std::function<void(const Operation&)> on_change_;
  Proxy proxy_;
};

}  // namespace

std::unique_ptr<Endpoint> make_webhooks(const Config& config, const ServerContext& context) {
  return std::make_unique<Webhooks>(config, context.files);
}

}  // namespace rerunproof::http
