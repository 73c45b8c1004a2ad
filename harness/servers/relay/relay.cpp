#include "servers/relay/relay.h"

#include <sys/socket.h>

#include <utility>

namespace rerunproof::wire {
namespace {

class Relay {
 public:
  Relay(Channel& client, Session& session, const RelayRules& rules)
      : client_(client),
        server_(session.socket.get()),
        framer_(*session.framer),
        calls_(session.calls.get()),
        database_(session.database),
        rules_(rules) {
    server_.received = std::move(session.received);
  }

  void run() {
    for (bool has_replies = !server_.received.empty();;) {
      exchange(has_replies);
      if (server_.has_ended && client_.is_flushed()) break;
      pollfd sides[] = {client_.wish(server_.has_room() && !is_waiting()), server_.wish(client_.has_room())};
      ::poll(sides, std::size(sides), -1);
      if (is_readable(sides[0])) client_.receive();
      has_replies = is_readable(sides[1]);
    }
    if (!complaint_.empty()) throw BadMessage(complaint_);
  }

 private:
  static bool is_readable(const pollfd& side) { return (side.events & POLLIN) && (side.revents & ~POLLOUT); }

  void exchange(bool has_replies) {
    try {
      if (has_replies) pass_replies();
      pass_requests();
    } catch (const BadMessage& error) {
      client_.queue(framer_.farewell(complaint_ = error.what()));
      closing_ = true;
    }
    if (calls_ != nullptr) calls_->update(!is_cut() && !server_told_ && rules_.is_watched());
    server_.flush();
    client_.flush();
    const bool is_over = (client_.has_ended && !is_waiting()) || closing_;
    if (is_over && server_.is_flushed() && !std::exchange(server_told_, true)) ::shutdown(server_.socket(), SHUT_WR);
  }

  void pass_requests() {
    std::string_view rest = client_.received;
    while (const auto frame = is_cut() || framer_.awaits_commit() ? std::nullopt : framer_.from_client(rest)) {
      if (!passes(frame->point)) break;
      server_.queue(frame->passed);
      client_.queue(frame->answered);
    }
    client_.received.erase(0, is_cut() ? std::string::npos : client_.received.size() - rest.size());
  }

  // Replies that came together are held together, so that the client learns nothing of a commit whose end is held.
  void pass_replies() {
    const bool is_stopped = calls_ != nullptr && calls_->await_stop();
    const bool has_news = server_.receive();
    while (is_stopped && server_.receive()) {
    }
    std::string_view rest = server_.received;
    std::string passed;
    if (!is_cut() && !rest.empty()) passes(std::nullopt);
    while (const auto frame = is_cut() || server_told_ ? std::nullopt : framer_.from_server(rest)) {
      if (frame->point) passes(frame->point);
      if (!frame->database.empty()) database_ = frame->database;
      if (frame->lacks_table) rules_.lacks_table();
      passed += frame->passed;
      server_.queue(frame->answered);
    }
    if (is_stopped) {
      const std::optional<WirePoint> point = has_news && !is_cut() ? calls_->point() : std::nullopt;
      calls_->resume(point && !passes(point));
    }
    if (!is_cut()) client_.queue(passed);
    server_.received.erase(0, is_cut() || server_told_ ? std::string::npos : server_.received.size() - rest.size());
  }

  // A dropped client learns of it only once the server has ended its session, so it never races its own locks.
  bool passes(const std::optional<WirePoint>& point) {
    const Passage passage = rules_.passage(point);
    if (passage != Passage::Pass) (passage == Passage::Hold ? held_ : closing_) = true;
    return passage == Passage::Pass;
  }

  bool is_cut() const { return held_ || closing_; }
  bool is_waiting() const { return !is_cut() && !client_.received.empty() && framer_.awaits_commit(); }

  Channel& client_;
  Channel server_;
  Framer& framer_;
  CallWatch* calls_;
  std::string& database_;
  const RelayRules& rules_;
  std::string complaint_;
  bool held_ = false;
  bool closing_ = false;
  bool server_told_ = false;
};

}  // namespace

void relay(Channel& client, Session& session, const RelayRules& rules) { Relay(client, session, rules).run(); }

}  // namespace rerunproof::wire
