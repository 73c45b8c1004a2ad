#include "servers/relay/authority.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <map>
#include <memory>

#include "model/error.h"
#include "model/text.h"
#include "support/guarded.h"
#include "support/secrets.h"

namespace rerunproof::wire {
namespace {

using Certificate = std::shared_ptr<X509>;
using Extensions = std::vector<std::pair<int, std::string>>;

constexpr long kFiftyYears = 50L * 365 * 24 * 3600;  // Either way, since a pipeline's clock may be moved.

class Authority {
 public:
  Authority()
      : root_(issue("rerunproof throwaway authority " + random_hex(4), root_key_.get(), nullptr,
                    {{NID_basic_constraints, "critical,CA:TRUE"}, {NID_key_usage, "critical,keyCertSign,cRLSign"}})) {
    // PostgreSQL's direct TLS insists on its name, and HTTP/2 is not spoken.
    SSL_CTX_set_alpn_select_cb(
        context_.get(),
        [](SSL*, const unsigned char** chosen, unsigned char* size, const unsigned char* offered, unsigned length,
           void*) {
          static constexpr unsigned char kKnown[] = "\x08http/1.1\x0apostgresql";
          const int found = SSL_select_next_proto(const_cast<unsigned char**>(chosen), size, kKnown, sizeof kKnown - 1,
                                                  offered, length);
          return found == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
        },
        nullptr);
    SSL_CTX_set_num_tickets(context_.get(), 0);
  }

  std::string root_text() const {
    const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new(BIO_s_mem()), BIO_free);
    PEM_write_bio_X509(text.get(), root_.get());
    char* start = nullptr;
    const long size = BIO_get_mem_data(text.get(), &start);
    return {start, static_cast<std::size_t>(size)};
  }

  SSL* new_session(const std::vector<std::string>& hosts) {
    const auto leaves = leaves_.lock();
    Certificate& leaf = (*leaves)[hosts];
    if (!leaf) {
      leaf = issue(hosts.at(0).substr(0, ub_common_name), leaf_key_.get(), root_.get(),
                   {{NID_subject_alt_name, alternative_names(hosts)},
                    {NID_authority_key_identifier, "keyid"},
                    {NID_ext_key_usage, "serverAuth"}});
    }
    SSL* session = SSL_new(context_.get());
    SSL_use_certificate(session, leaf.get());
    SSL_use_PrivateKey(session, leaf_key_.get());
    return session;
  }

 private:
  static std::string alternative_names(const std::vector<std::string>& hosts) {
    std::vector<std::string> names = {"DNS:localhost"};
    for (const std::string& host : hosts) {
      in6_addr number = {};
      const bool is_address =
          ::inet_pton(AF_INET, host.c_str(), &number) == 1 || ::inet_pton(AF_INET6, host.c_str(), &number) == 1;
      if (host.find_first_of(", /@") == std::string::npos) names.push_back((is_address ? "IP:" : "DNS:") + host);
    }
    return join(names, ",");
  }

  // With no issuer it signs itself.
  Certificate issue(const std::string& name, EVP_PKEY* key, X509* issuer, Extensions extensions) {
    Certificate made(X509_new(), X509_free);
    if (issuer == nullptr) issuer = made.get();
    X509_set_version(made.get(), X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(made.get()), ++serial_);
    X509_gmtime_adj(X509_getm_notBefore(made.get()), -kFiftyYears);
    X509_gmtime_adj(X509_getm_notAfter(made.get()), kFiftyYears);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
    X509_set_issuer_name(made.get(), X509_get_subject_name(issuer));
    X509_set_pubkey(made.get(), key);
    X509V3_CTX context = {};
    X509V3_set_ctx(&context, issuer, made.get(), nullptr, nullptr, 0);
    extensions.emplace_back(NID_subject_key_identifier, "hash");
    for (const auto& [id, value] : extensions) {
      const std::unique_ptr<X509_EXTENSION, void (*)(X509_EXTENSION*)> extension(
          X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()), X509_EXTENSION_free);
      if (!extension || X509_add_ext(made.get(), extension.get(), -1) == 0)
        throw Doubt("cannot make a certificate for " + name);
    }
    if (X509_sign(made.get(), root_key_.get(), EVP_sha256()) == 0) throw Doubt("cannot sign a certificate for " + name);
    return made;
  }

  long serial_ = 0;
  const std::shared_ptr<EVP_PKEY> root_key_{EVP_EC_gen("P-256"), EVP_PKEY_free};
  const std::shared_ptr<EVP_PKEY> leaf_key_{EVP_EC_gen("P-256"), EVP_PKEY_free};
  const std::shared_ptr<SSL_CTX> context_{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  const Certificate root_;
  Guarded<std::map<std::vector<std::string>, Certificate>> leaves_;
};

Authority& authority() {
  static Authority only;
  return only;
}

}  // namespace

const std::string& authority_certificate() {
  static const std::string text = authority().root_text();
  return text;
}

ssl_st* new_tls_session(const std::vector<std::string>& hosts) { return authority().new_session(hosts); }

}  // namespace rerunproof::wire
