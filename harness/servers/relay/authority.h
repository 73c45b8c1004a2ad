#pragma once

#include <string>
#include <vector>

struct ssl_st;

// A certificate authority that lasts as long as the harness. Its key is only in memory, and only scenarios trust it.
namespace rerunproof::wire {

// Its own certificate, as PEM.
const std::string& authority_certificate();

// A server's session, with a certificate for these names and addresses. The caller frees it.
ssl_st* new_tls_session(const std::vector<std::string>& hosts);

}  // namespace rerunproof::wire
