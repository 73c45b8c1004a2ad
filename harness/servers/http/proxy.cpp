#include "servers/http/proxy.h"

namespace rerunproof::http {
namespace {

Passage passage_at(Moment moment, Operation point, const Client& client) {
  point.wire.moment = moment;
  point.wire.takes_status = moment != Moment::During;
  return client.gate == nullptr ? Passage::Pass
                                : client.gate->ask(wire_operation(point.call, point.path, point.wire, point.shape));
}

}  // namespace

void Proxy::serve(Client& client) {
  for (std::optional<Message> request; (request = Stream(client.channel).read_request());) {
    if (!relay(client, *request) || !request->keeps_alive) return;
  }
}

// False if the connection is over.
bool Proxy::relay(Client& client, const Message& request) {
  const std::optional<Operation> named = rules_.name(request, client);
  if (!named) {
    client.refuse();
    return false;
  }
  const Operation& point = *named;
  std::unique_lock alone(changing_, std::defer_lock);
  if (client.gate != nullptr && !point.wire.only_reads) alone.lock();

  Passage passage = passage_at(Moment::Before, point, client);
  std::optional<Message> reply;
  if (passage == Passage::Pass) {
    reply = rules_.answer(request, client);
    if (!reply) return false;
    const bool has_a_middle = reply->is_success() && reply->body.size() > 1;
    if (!point.wire.only_reads || has_a_middle)
      passage = passage_at(point.wire.only_reads ? Moment::During : Moment::After, point, client);
  }
  if (alone) alone.unlock();

  Stream stream(client.channel);
  switch (passage) {
    case Passage::Pass:
      return stream.send_reply(*reply, request);
    case Passage::Refuse:
      return stream.send_reply(rules_.unavailable, request);
    case Passage::Hold:
      stream.await_end();
      break;
    case Passage::Drop:
      if (reply && point.wire.only_reads) stream.send_reply(*reply, request, true);
      break;
  }
  return false;
}

}  // namespace rerunproof::http
