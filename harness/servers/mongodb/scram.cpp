#include "servers/mongodb/scram.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <map>

#include "model/text.h"
#include "servers/relay/channel.h"
#include "support/guarded.h"
#include "support/secrets.h"

namespace rerunproof::mongodb {
namespace {

constexpr int kIterations = 4096;  // The fewest that drivers take.
constexpr std::size_t kLongestLogin = 8192;
constexpr std::size_t kMostSalted = 100'000;
constexpr std::size_t kNonceBytes = 12;

// It guards nothing, and with one salt each password is derived only once. Some drivers insist on these lengths.
std::string_view salt_for(bool uses_sha1) { return uses_sha1 ? "rerunproof-salt1" : "rerunproof-salt-for-sha-256."; }

const EVP_MD* hash_for(bool uses_sha1) { return uses_sha1 ? EVP_sha1() : EVP_sha256(); }
const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string hashed(const EVP_MD* hash, std::string_view text) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  EVP_Digest(text.data(), text.size(), digest, &size, hash, nullptr);
  return {digest, digest + size};
}

std::string signed_with(const EVP_MD* hash, std::string_view key, std::string_view text) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  HMAC(hash, key.data(), static_cast<int>(key.size()), octets(text), text.size(), digest, &size);
  return {digest, digest + size};
}

// Of no more than a digest.
std::string in_base64(std::string_view bytes) {
  unsigned char text[2 * EVP_MAX_MD_SIZE];
  return {text, text + EVP_EncodeBlock(text, octets(bytes), static_cast<int>(bytes.size()))};
}

std::string attribute_of(std::string_view message, const std::string& name) {
  if (message.size() > kLongestLogin) throw wire::BadMessage("a login is longer than SCRAM needs");
  for (const std::string& part : split(message, ',')) {
    if (part.starts_with(name + "=")) return part.substr(name.size() + 1);
  }
  throw wire::BadMessage(fmt::format("a login lacks SCRAM's attribute {}", name));
}

}  // namespace

Scram::Scram(bool uses_sha1, std::string_view client_first)
    : uses_sha1_(uses_sha1),
      greeting_(client_first.substr(client_first.find(',', client_first.find(',') + 1) + 1)),
      user_(replace_all(replace_all(attribute_of(greeting_, "n"), "=2C", ","), "=3D", "=")),
      challenge_(fmt::format("r={}{},s={},i={}", attribute_of(greeting_, "r"), random_hex(kNonceBytes),
                             in_base64(salt_for(uses_sha1)), kIterations)) {}

std::string Scram::salted(const std::string& password) const {
  std::string secret = uses_sha1_ ? "" : password;
  // MongoDB's SCRAM-SHA-1 starts from the digest of its older login.
  for (const unsigned char byte : uses_sha1_ ? hashed(EVP_md5(), user_ + ":mongo:" + password) : "")
    secret += fmt::format("{:02x}", byte);

  static Guarded<std::map<std::pair<bool, std::string>, std::string>> derived;
  const auto known = derived.lock();
  if (known->size() == kMostSalted) known->clear();
  std::string& key = (*known)[{uses_sha1_, secret}];
  if (!key.empty()) return key;
  const std::string_view salt = salt_for(uses_sha1_);
  key.resize(EVP_MD_get_size(hash_for(uses_sha1_)));
  PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), octets(salt), static_cast<int>(salt.size()),
                    kIterations, hash_for(uses_sha1_), static_cast<int>(key.size()),
                    reinterpret_cast<unsigned char*>(key.data()));
  return key;
}

std::optional<std::string> Scram::answer(std::string_view client_final, const PasswordSearch& search) const {
  const EVP_MD* hash = hash_for(uses_sha1_);
  const std::string proof = attribute_of(client_final, "p");
  const std::string transcript =
      fmt::format("{},{},{}", greeting_, challenge_, client_final.substr(0, client_final.rfind(",p=")));
  std::string key;
  const bool is_found = search([&](const std::string& password) {
    key = salted(password);
    std::string expected = signed_with(hash, key, "Client Key");
    const std::string signature = signed_with(hash, hashed(hash, expected), transcript);
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = static_cast<char>(expected[i] ^ signature[i]);
    return in_base64(expected) == proof;
  });
  if (!is_found) return std::nullopt;
  return "v=" + in_base64(signed_with(hash, signed_with(hash, key, "Server Key"), transcript));
}

}  // namespace rerunproof::mongodb
