#pragma once

#include <string>
#include <vector>

#include "reports/certificate/certificate.h"

// A certificate in words. The sentences are raw text, and the two renderings make it safe.
namespace rerunproof {

// "orders earns the level hardened under version 1 of the publisher contract."
std::string level_sentence(const Certificate& certificate);

// "Claimed: ledger, history. Not claimed: manifest, id-reuse, watermark." Empty under version 1.
std::string claims_sentence(const Certificate& certificate);

// "a batch of 100,000 records", and so on for each size that was reached.
std::vector<std::string> size_phrases(const Certificate& certificate);

// For the terminal: a line for each clause, then the level and what keeps it from the next.
std::string render_clauses(const Certificate& certificate);

// The report's summary.md, with the level under the verdict.
std::string render_certificate_summary(const Certificate& certificate, const Report& report, bool is_signed);

// The report's page, headed by the certificate. `key_id` is empty if the certificate is not signed.
std::string render_certificate_page(const Certificate& certificate, const Report& report, const std::string& key_id);

}  // namespace rerunproof
