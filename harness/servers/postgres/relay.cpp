#include "servers/postgres/relay.h"

#include <libpq-fe.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "servers/postgres/backend_stop.h"
#include "servers/postgres/conversation.h"

namespace rerunproof::postgres {
namespace {

constexpr std::size_t kPiece = 65536;  // More than a TLS record, so that none is left half read where poll is blind.
constexpr std::size_t kBacklog = 1 << 20;
constexpr int kRelayTickMilliseconds = 100;

// One side's socket, which never blocks.
class Side {
 public:
  Side(int socket, SSL* tls) : socket_(socket), tls_(tls) {}

  std::string received;  // The start of a message that is not yet whole.
  bool has_ended = false;

  pollfd wish(bool wants_more) const {
    const int events = (wants_more && !has_ended ? POLLIN : 0) | (is_flushed() ? 0 : POLLOUT);
    return {events == 0 ? -1 : socket_, static_cast<short>(events), 0};
  }
  bool is_flushed() const { return sent_ == unsent_.size(); }
  bool has_room() const { return unsent_.size() < kBacklog; }

  // False if nothing had come.
  bool receive() {
    char piece[kPiece];
    const long count = tls_ != nullptr ? SSL_read(tls_, piece, kPiece) : ::recv(socket_, piece, kPiece, MSG_DONTWAIT);
    if (count > 0) received.append(piece, count);
    has_ended = has_ended || (count <= 0 && !must_wait(count));
    return count > 0;
  }

  void queue(std::string_view bytes) { unsent_ += bytes; }

  // What a side that has gone cannot take is dropped.
  void flush() {
    while (!is_flushed()) {
      // After a send that found no room, new room would raise the signal of a BackendStop.
      pollfd room = {socket_, POLLOUT, 0};
      if (::poll(&room, 1, 0) <= 0) return;
      const std::string_view piece = std::string_view(unsent_).substr(sent_, kPiece);
      const long count = tls_ != nullptr ? SSL_write(tls_, piece.data(), static_cast<int>(piece.size()))
                                         : ::send(socket_, piece.data(), piece.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count <= 0 && must_wait(count)) return;
      sent_ = count > 0 ? sent_ + count : unsent_.size();
    }
    unsent_.clear();
    sent_ = 0;
  }

  void end_stream() {
    ::shutdown(socket_, SHUT_WR);
    tls_ = nullptr;  // What follows is only thrown away.
  }

 private:
  bool must_wait(long result) const {
    if (tls_ == nullptr) return result < 0 && (errno == EAGAIN || errno == EINTR);
    const int error = SSL_get_error(tls_, static_cast<int>(result));
    ERR_clear_error();
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }

  int socket_;
  SSL* tls_;
  std::string unsent_;
  std::size_t sent_ = 0;
};

class Relay {
 public:
  Relay(int client, const Connection& server, const RelayRules& rules)
      : client_(client, nullptr),
        server_(PQsocket(server.get()), static_cast<SSL*>(PQsslStruct(server.get(), "OpenSSL"))),
        backend_(server),
        rules_(rules),
        conversation_(rules.inspect) {}

  void run() {
    while (!rules_.abandoned && !(server_.has_ended && client_.is_flushed())) {
      pollfd sides[] = {client_.wish(server_.has_room()), server_.wish(client_.has_room())};
      if (::poll(sides, std::size(sides), kRelayTickMilliseconds) <= 0) continue;
      if (is_readable(sides[0])) pass_requests();
      if (is_readable(sides[1])) pass_replies();
      if (is_cut() || server_told_ || !conversation_.awaits_committing_call()) stop_.reset();
      server_.flush();
      client_.flush();
      if ((client_.has_ended || closing_) && server_.is_flushed() && !std::exchange(server_told_, true))
        server_.end_stream();
    }
  }

 private:
  static bool is_readable(const pollfd& side) { return (side.events & POLLIN) && (side.revents & ~POLLOUT); }

  void pass_requests() {
    client_.receive();
    std::string_view rest = client_.received;
    try {
      while (const auto message = is_cut() ? std::nullopt : take_message(rest)) {
        if (passes(conversation_.from_client(*message))) server_.queue(message->bytes);
      }
      if (!stop_ && !is_cut() && conversation_.awaits_committing_call() && rules_.stops_backend()) {
        stop_.emplace(PQsocket(backend_.get()), PQbackendPID(backend_.get()));
      }
    } catch (const Doubt& refusal) {
      client_.queue(fatal_message("42501", refusal.what()));
      closing_ = true;
    }
    client_.received.erase(0, is_cut() ? std::string::npos : client_.received.size() - rest.size());
  }

  // Replies that came together are held together, so that the client learns nothing of a COMMIT whose end is held.
  void pass_replies() {
    const bool is_stopped = stop_ && stop_->await_stop(rules_.abandoned);
    const bool has_news = server_.receive();
    while (is_stopped && server_.receive()) {
    }
    std::string_view rest = server_.received;
    if (!is_cut() && !rest.empty()) passes("");
    while (const auto message = is_cut() || server_told_ ? std::nullopt : take_message(rest)) {
      const std::string point = conversation_.from_server(*message);
      if (!point.empty()) passes(point);
      if (!stop_ && conversation_.call_has_sent()) rules_.missed(conversation_.running_call());
    }
    if (is_stopped && has_news && !is_cut()) offer_point_in_call();
    if (is_stopped) stop_->resume();
    const std::size_t whole = server_.received.size() - rest.size();
    if (!is_cut()) client_.queue(std::string_view(server_.received).substr(0, whole));
    server_.received.erase(0, is_cut() || server_told_ ? std::string::npos : whole);
  }

  void offer_point_in_call() {
    const std::string call = conversation_.running_call();
    if (call.empty()) return;
    if (!onlooker_) onlooker_.emplace(rules_.onlooker);
    TextRows transaction =
        onlooker_->run("select distinct virtualtransaction from pg_locks where locktype = 'virtualxid' and pid = " +
                       std::to_string(PQbackendPID(backend_.get())));
    if (transaction.empty() || transaction == transaction_) return;
    transaction_ = std::move(transaction);
    if (!passes("during " + call)) stop_->abandon_call();
  }

  // A dropped client learns of it only once the server has ended its session, so it never races its own locks.
  bool passes(const std::string& point) {
    const Passage passage = rules_.passage(point);
    if (passage != Passage::Pass) (passage == Passage::Hold ? held_ : closing_) = true;
    return passage == Passage::Pass;
  }

  bool is_cut() const { return held_ || closing_; }

  Side client_;
  Side server_;
  const Connection& backend_;
  const RelayRules& rules_;
  Conversation conversation_;
  std::optional<Connection> onlooker_;
  TextRows transaction_;  // That of the last point in a call.
  std::optional<BackendStop> stop_;
  bool held_ = false;
  bool closing_ = false;
  bool server_told_ = false;
};

}  // namespace

void relay(int client, const Connection& server, const RelayRules& rules) { Relay(client, server, rules).run(); }

}  // namespace rerunproof::postgres
