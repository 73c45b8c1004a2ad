#include "reports/certificate/envelope.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/error.h"
#include "model/sha256.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kSignatureBytes = 64;
constexpr std::size_t kShownIdDigits = 16;
constexpr int kDeepestEnvelope = 8;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(room_in(text), bytes_of(bytes), static_cast<int>(bytes.size()));
  return text;
}

// Either alphabet, as DSSE demands. Spare bits must be zero, so that no changed character goes unnoticed.
std::string from_base64(std::string text, const char* what) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.resize((text.size() + 3) / 4 * 4, '=');
  std::string bytes(text.size() / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(room_in(bytes), bytes_of(text), static_cast<int>(text.size()));
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.resize(static_cast<std::size_t>(std::max(size - padding, 0)));
  if (to_base64(bytes) != text) throw UsageError(fmt::format("its {} is not valid base64, so it was altered", what));
  return bytes;
}

template <typename Read>
EVP_PKEY* read_pem(const std::string& pem, Read read) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                        BIO_free);
  // Without a callback, OpenSSL would wait for a pass phrase on the terminal.
  return read(
      input.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr);
}

auto new_context() {
  return std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>(EVP_MD_CTX_new(), EVP_MD_CTX_free);
}

bool bound_depth(int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
  if (depth > kDeepestEnvelope) throw UsageError("not a DSSE envelope: it is nested too deeply");
  return true;
}

// DSSE makes `keyid` an optional hint that nobody signs, so it only words the refusal.
void check_signatures(const nlohmann::json& signatures, const std::string& message, const SigningKey& key) {
  if (!signatures.is_array() || signatures.empty()) throw UsageError("it is not signed; `certify --key` signs");
  std::string signer;
  for (const nlohmann::json& signature : signatures) {
    if (key.verifies(message, from_base64(signature.at("sig"), "signature"))) return;
    const auto hint = signature.find("keyid");
    if (signer != key.id() && hint != signature.end() && hint->is_string()) signer = *hint;
  }
  if (signer == key.id()) throw UsageError("the signature does not match, so it was altered after signing");
  if (signer.empty())
    throw UsageError("the signature does not match: another key made it, or it was altered after signing");
  throw UsageError(fmt::format("wrong key: it names its signer as {}, and the key given is {}",
                               printable(signer.substr(0, kShownIdDigits)), key.id().substr(0, kShownIdDigits)));
}

}  // namespace

SigningKey::SigningKey(EVP_PKEY* key, const char* if_null) : key_(key, EVP_PKEY_free) {
  if (key == nullptr) throw UsageError(if_null);
  if (EVP_PKEY_get_id(key) != EVP_PKEY_ED25519) {
    throw UsageError("not an Ed25519 key; make one with `openssl genpkey -algorithm ed25519`");
  }
}

SigningKey SigningKey::from_private_pem(const std::string& pem) {
  return SigningKey(read_pem(pem, PEM_read_bio_PrivateKey),
                    "not an unencrypted private key in PEM; make one with `openssl genpkey -algorithm ed25519`");
}

SigningKey SigningKey::from_public_pem(const std::string& pem) {
  return SigningKey(read_pem(pem, PEM_read_bio_PUBKEY),
                    "not a public key in PEM; `openssl pkey -pubout` makes one from the private key");
}

std::string SigningKey::id() const {
  std::string der(static_cast<std::size_t>(i2d_PUBKEY(key_.get(), nullptr)), '\0');
  unsigned char* end = room_in(der);
  i2d_PUBKEY(key_.get(), &end);
  return sha256_of(der);
}

std::string SigningKey::sign(std::string_view message) const {
  const auto context = new_context();
  std::string signature(kSignatureBytes, '\0');
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) != 1 ||
      EVP_DigestSign(context.get(), room_in(signature), &size, bytes_of(message), message.size()) != 1) {
    throw UsageError("OpenSSL cannot sign with this key");
  }
  return signature;
}

bool SigningKey::verifies(std::string_view message, std::string_view signature) const {
  const auto context = new_context();
  return EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(message), message.size()) == 1;
}

std::string pre_authentication_encoding(std::string_view type, std::string_view payload) {
  return fmt::format("DSSEv1 {} {} {} {}", type.size(), type, payload.size(), payload);
}

std::string make_envelope(std::string_view type, std::string_view payload, const SigningKey* key) {
  nlohmann::json envelope = {
      {"payload", to_base64(payload)}, {"payloadType", type}, {"signatures", nlohmann::json::array()}};
  if (key != nullptr) {
    envelope["signatures"].push_back(
        {{"keyid", key->id()}, {"sig", to_base64(key->sign(pre_authentication_encoding(type, payload)))}});
  }
  return envelope.dump();
}

std::string unverified_payload(const std::string& envelope) {
  try {
    return from_base64(nlohmann::json::parse(envelope, bound_depth).at("payload"), "payload");
  } catch (const nlohmann::json::exception&) {
    return "";
  } catch (const UsageError&) {
    return "";
  }
}

std::string open_envelope(const std::string& envelope, std::string_view type, const SigningKey& key) {
  try {
    const nlohmann::json parsed = nlohmann::json::parse(envelope, bound_depth);
    const std::string payload = from_base64(parsed.at("payload"), "payload");
    const std::string signed_type = parsed.at("payloadType");
    check_signatures(parsed.at("signatures"), pre_authentication_encoding(signed_type, payload), key);
    if (signed_type != type) throw UsageError(fmt::format("its payload type is not {}", type));
    return payload;
  } catch (const nlohmann::json::exception& error) {
    throw UsageError("not a DSSE envelope, or an altered one: " + printable(error.what(), 160));
  }
}

}  // namespace rerunproof
