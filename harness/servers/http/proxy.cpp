#include "servers/http/proxy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace rerunproof::http {

Proxy::Proxy(ProxyRules rules) : rules_(std::move(rules)), doors_(std::bind_front(&Proxy::serve, this)) {}

void Proxy::reopen() {
  const std::exception_ptr error = std::exchange(*error_.lock(), nullptr);
  gate_.reopen();
  if (error) std::rethrow_exception(error);
}

void Proxy::abandon(std::chrono::milliseconds patience) {
  hang_up(patience);
  *error_.lock() = nullptr;
  gate_.reopen();
}

void Proxy::serve(int socket, Door door) {
  Stream client(socket);
  try {
    for (std::optional<Message> request; (request = client.read_request());) {
      if (!relay(client, *request, door) || !request->keeps_alive) return;
    }
  } catch (...) {
    const auto first = error_.lock();
    if (!*first) *first = std::current_exception();
  }
}

// False if the connection is over.
bool Proxy::relay(Stream& client, const Message& request, Door door) {
  const Operation point = rules_.name(request);
  std::unique_lock alone(changing_, std::defer_lock);
  if (door == Door::Front && !point.wire.only_reads) alone.lock();

  Passage passage = passage_at("before", point, door);
  std::optional<Message> reply;
  if (passage == Passage::Pass) {
    reply = rules_.answer(request, door);
    if (!reply) return false;
    const bool has_a_middle = reply->is_success() && reply->body.size() > 1;
    if (!point.wire.only_reads || has_a_middle)
      passage = passage_at(point.wire.only_reads ? "during" : "after", point, door);
  }
  if (alone) alone.unlock();

  switch (passage) {
    case Passage::Pass:
      return client.send_reply(*reply, request);
    case Passage::Refuse:
      return client.send_reply(rules_.unavailable, request);
    case Passage::Hold:
      client.await_end();
      break;
    case Passage::Drop:
      if (reply && point.wire.only_reads) client.send_reply(*reply, request, true);
      break;
  }
  return false;
}

Passage Proxy::passage_at(const std::string& moment, Operation point, Door door) {
  if (door == Door::Side) return Passage::Pass;
  point.effect = Effect::Send;
  point.path = moment + " " + point.path;
  point.shape = moment + " " + point.shape;
  point.wire.is_proxied = true;
  point.wire.takes_status = moment != "during";
  return gate_.ask(point);
}

std::map<std::string, std::string> direct_to_loopback() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (std::ranges::none_of(std::array{"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}, is_set)) return {};
  const char* given = std::getenv(is_set("no_proxy") ? "no_proxy" : "NO_PROXY");
  const std::string hosts = given == nullptr ? "127.0.0.1" : std::string("127.0.0.1,") + given;
  return {{"no_proxy", hosts}, {"NO_PROXY", hosts}};
}

}  // namespace rerunproof::http
