#include "servers/relay/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "servers/relay/authority.h"

namespace rerunproof::wire {
namespace {

constexpr std::size_t kPiece = 65536;
constexpr std::size_t kBacklog = 1 << 20;

}  // namespace

bool starts_tls(std::string_view first_bytes) { return first_bytes.starts_with("\x16\x03"); }

void Channel::accept_tls(const std::vector<std::string>& hosts) {
  tls_ = {new_tls_session(hosts), SSL_free};
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(tls_.get());
  decrypt(std::exchange(received, {}));
}

bool Channel::was_distrusted() const { return tls_ && has_ended && !has_shaken_hands_; }

void Channel::decrypt(std::string_view bytes) {
  BIO_write(SSL_get_rbio(tls_.get()), bytes.data(), static_cast<int>(bytes.size()));
  char piece[kPiece];
  int count = 0;
  while ((count = SSL_read(tls_.get(), piece, kPiece)) > 0) received.append(piece, count);
  has_ended = has_ended || SSL_get_error(tls_.get(), count) != SSL_ERROR_WANT_READ;
  has_shaken_hands_ = has_shaken_hands_ || !received.empty() || SSL_is_init_finished(tls_.get()) != 0;
  ERR_clear_error();
  queue_encrypted();
  flush();
}

void Channel::queue_encrypted() {
  char piece[kPiece];
  for (int count = 0; (count = BIO_read(SSL_get_wbio(tls_.get()), piece, kPiece)) > 0;) unsent_.append(piece, count);
}

bool Channel::receive() {
  char piece[kPiece];
  const ssize_t count = ::recv(socket_, piece, kPiece, MSG_DONTWAIT);
  if (count > 0) tls_ ? decrypt({piece, static_cast<std::size_t>(count)}) : void(received.append(piece, count));
  has_ended = has_ended || count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
  return count > 0;
}

void Channel::queue(std::string_view bytes) {
  if (!tls_) return void(unsent_ += bytes);
  if (!bytes.empty()) SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()));
  ERR_clear_error();
  queue_encrypted();
}

void Channel::flush() {
  while (!is_flushed()) {
    // After a send that found no room, new room would raise the signal with which a server's process is stopped.
    pollfd room = {socket_, POLLOUT, 0};
    if (::poll(&room, 1, 0) <= 0) return;
    const std::string_view piece = std::string_view(unsent_).substr(sent_, kPiece);
    const ssize_t count = ::send(socket_, piece.data(), piece.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    is_broken_ = is_broken_ || count < 0;
    sent_ = count > 0 ? sent_ + count : unsent_.size();
  }
  unsent_.clear();
  sent_ = 0;
}

bool Channel::has_room() const { return unsent_.size() < kBacklog; }

pollfd Channel::wish(bool wants_more) const {
  const int events = (wants_more && !has_ended ? POLLIN : 0) | (is_flushed() ? 0 : POLLOUT);
  return {events == 0 ? -1 : socket_, static_cast<short>(events), 0};
}

bool Channel::await(std::chrono::milliseconds patience) {
  for (const std::size_t before = received.size(); received.size() == before;) {
    pollfd ready = wish(true);
    if (has_ended || ::poll(&ready, 1, static_cast<int>(patience.count())) == 0) return false;
    flush();
    receive();
  }
  return true;
}

bool Channel::send(std::string_view bytes) {
  queue(bytes);
  for (flush(); !is_flushed(); flush()) {
    pollfd room = wish(false);
    ::poll(&room, 1, -1);
  }
  return !is_broken_;
}

std::string Channel::take(std::size_t count) {
  while (received.size() < count) {
    if (!await()) throw BadMessage("the connection ended in the middle of a message");
  }
  std::string bytes = received.substr(0, count);
  received.erase(0, count);
  return bytes;
}

}  // namespace rerunproof::wire
