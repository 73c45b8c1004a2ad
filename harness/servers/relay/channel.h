#pragma once

#include <poll.h>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/error.h"

struct ssl_st;

namespace rerunproof::wire {

// Bytes that the protocol does not allow. They end the connection, and the report says why.
struct BadMessage : Doubt {
  using Doubt::Doubt;
};

// One end of a connection, with or without TLS. It does not own the socket. For one thread at a time.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  std::string received;  // What has come, and has not been taken yet.
  bool has_ended = false;

  int socket() const { return socket_; }

  // From here on it is the server's end of TLS, with a certificate of the throwaway authority for these hosts. What is
  // in `received` is the start of the handshake.
  void accept_tls(const std::vector<std::string>& hosts);
  bool has_tls() const { return tls_ != nullptr; }
  // Whether the client went before the end of the handshake.
  bool was_distrusted() const;

  // These wait. False if the other side has gone, or if nothing more has come within `patience`.
  bool await(std::chrono::milliseconds patience = std::chrono::milliseconds(-1));
  bool send(std::string_view bytes);
  // Throws BadMessage if the other side goes first.
  std::string take(std::size_t count);

  // These do not wait. receive() is false if nothing had come. What a side that has gone cannot take is dropped.
  bool receive();
  void queue(std::string_view bytes);
  void flush();
  bool is_flushed() const { return sent_ == unsent_.size(); }
  bool has_room() const;
  pollfd wish(bool wants_more) const;

 private:
  void decrypt(std::string_view bytes);
  void queue_encrypted();

  int socket_;
  std::shared_ptr<ssl_st> tls_;
  std::string unsent_;
  std::size_t sent_ = 0;
  bool has_shaken_hands_ = false;
  bool is_broken_ = false;
};

bool starts_tls(std::string_view first_bytes);

}  // namespace rerunproof::wire
