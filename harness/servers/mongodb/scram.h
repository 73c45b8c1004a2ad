#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace rerunproof::mongodb {

// Calls its argument with one possible password after another, until that returns true. False if it never does.
using PasswordSearch = std::function<bool(const std::function<bool(const std::string&)>& fits)>;

// The server's side of one SCRAM login. The client insists on a proof that the server knows its password.
class Scram {
 public:
  // Throws BadMessage.
  Scram(bool uses_sha1, std::string_view client_first);

  const std::string& challenge() const { return challenge_; }
  // The server's last message. Nothing if no password fits. Throws BadMessage.
  std::optional<std::string> answer(std::string_view client_final, const PasswordSearch& search) const;

 private:
  std::string salted(const std::string& password) const;

  bool uses_sha1_;
  std::string greeting_;
  std::string user_;
  std::string challenge_;
};

}  // namespace rerunproof::mongodb
