#pragma once

#include "reports/certificate/certificate.h"
#include "tests/reference/system/copy.h"

namespace rerunproof::test {

// What out/certificate.json says, signed or not.
inline Certificate certificate_in(const Scratch& scratch) {
  return parse_statement(scratch.shell("cut -d '\"' -f 4 out/certificate.json | base64 -d").out);
}

inline constexpr const char* kMakeKeys =
    "openssl genpkey -algorithm ed25519 -out key.pem && openssl pkey -in key.pem -pubout -out public.pem";

}  // namespace rerunproof::test
