#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

// DSSE 1.0 envelopes, signed with Ed25519. Every function throws UsageError with a cause that names no file.
namespace rerunproof {

class SigningKey {
 public:
  // PEM, as `openssl genpkey -algorithm ed25519` and `openssl pkey -pubout` write it.
  static SigningKey from_private_pem(const std::string& pem);
  static SigningKey from_public_pem(const std::string& pem);

  // The SHA-256 of the public key in DER.
  std::string id() const;
  std::string sign(std::string_view message) const;
  bool verifies(std::string_view message, std::string_view signature) const;

 private:
  explicit SigningKey(evp_pkey_st* key, const char* if_null);

  std::shared_ptr<evp_pkey_st> key_;
};

// The bytes that are signed.
std::string pre_authentication_encoding(std::string_view type, std::string_view payload);

// With a null key the envelope has no signature.
std::string make_envelope(std::string_view type, std::string_view payload, const SigningKey* key);

// Whoever signed it, or nobody. Empty if the text is no envelope.
std::string unverified_payload(const std::string& envelope);

// The payload, if it is of this type and this key signed it.
std::string open_envelope(const std::string& envelope, std::string_view type, const SigningKey& key);

}  // namespace rerunproof
