#include "engine/exec/trust.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>
#include <vector>

#include "servers/relay/authority.h"
#include "support/files.h"

namespace rerunproof {
namespace {

// In the scenario's own /dev/shm, where no pipeline that walks its folder comes upon them.
constexpr const char* kPemFile = "/dev/shm/.rerunproof-trust/authorities.pem";
constexpr const char* kJavaFile = "/dev/shm/.rerunproof-trust/authorities.jks";

constexpr std::array kTrustVariables = {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"};

using Certificates = std::vector<std::shared_ptr<X509>>;

Certificates certificates_in(BIO* opened, std::size_t most = SIZE_MAX) {
  const std::unique_ptr<BIO, int (*)(BIO*)> text(opened, BIO_free);
  Certificates all;
  while (X509* next = text && all.size() < most ? PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr) : nullptr)
    all.emplace_back(next, X509_free);
  return all;
}

std::string big_endian(std::uint64_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

// Version 2 of the JKS format. Java checks its closing digest only if it is given a password.
std::string java_key_store(const Certificates& certificates) {
  const auto text_of = [](const std::string& text) { return big_endian(text.size(), 2) + text; };
  std::string store = big_endian(0xfeedfeed, 4) + big_endian(2, 4) + big_endian(certificates.size(), 4);
  for (std::size_t i = 0; i < certificates.size(); ++i) {
    std::string der(static_cast<std::size_t>(i2d_X509(certificates[i].get(), nullptr)), '\0');
    auto* start = reinterpret_cast<unsigned char*>(der.data());
    i2d_X509(certificates[i].get(), &start);
    store += big_endian(2, 4) + text_of(std::to_string(i)) + big_endian(0, 8) + text_of("X.509") +
             big_endian(der.size(), 4) + der;
  }
  return store + std::string(SHA_DIGEST_LENGTH, '\0');
}

}  // namespace

std::map<std::string, std::string> trust_files(bool keeps_others) {
  std::string text = wire::authority_certificate();
  std::set<std::string> lists = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"};
  for (const char* name : kTrustVariables) lists.insert(std::getenv(name) != nullptr ? std::getenv(name) : "");
  for (const std::string& list : lists) {
    std::error_code absent;
    if (keeps_others && std::filesystem::is_regular_file(list, absent)) text += read_file(list) + "\n";
  }
  return {{kPemFile, text}, {kJavaFile, java_key_store(certificates_in(BIO_new_mem_buf(text.c_str(), -1)))}};
}

Variables trust_variables(bool keeps_others) {
  Variables variables;
  for (const char* name : kTrustVariables) variables[name] = kPemFile;
  // With one, libpq checks the certificate of a real server too, which it might not have done before.
  if (!keeps_others) variables["PGSSLROOTCERT"] = kPemFile;
  return variables;
}

std::optional<std::string> trust_file_in_place_of(const std::string& file) {
  if (file.ends_with("/cacerts")) return kJavaFile;
  if (!file.ends_with(".pem") && !file.ends_with(".crt") && !file.ends_with(".cer")) return std::nullopt;
  const Certificates first = certificates_in(BIO_new_file(file.c_str(), "r"), 1);
  return !first.empty() && X509_check_ca(first.front().get()) != 0 ? std::optional(kPemFile) : std::nullopt;
}

}  // namespace rerunproof
