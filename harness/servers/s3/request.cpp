#include "servers/s3/request.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <vector>

#include "model/error.h"
#include "model/sha256.h"
#include "model/text.h"
#include "model/urls.h"

namespace rerunproof::s3 {
namespace {

const std::set<std::string> kOfASignature = {
    "authorization",      "date",       "host",          "x-amz-algorithm", "x-amz-content-sha256",
    "x-amz-credential",   "x-amz-date", "x-amz-expires", "x-amz-signature", "x-amz-security-token",
    "x-amz-signedheaders"};
const std::set<std::string> kOfAVersion2Url = {"AWSAccessKeyId", "Signature", "Expires"};
const std::set<std::string> kOfTransport = {"accept-encoding", "content-length", "x-amz-decoded-content-length",
                                            "x-amz-sdk-checksum-algorithm", "x-amz-trailer"};

// Each chunk is its size in hexadecimal, perhaps a signature, CRLF, its bytes and CRLF. The last is empty.
std::string without_chunks(std::string_view bytes) {
  std::string body;
  for (;;) {
    std::size_t size = 0;
    const bool has_size = std::from_chars(bytes.data(), bytes.data() + bytes.size(), size, 16).ec == std::errc();
    if (has_size && size == 0) return body;
    const std::size_t line_end = bytes.find("\r\n");
    if (!has_size || line_end == std::string_view::npos || size > bytes.size() || line_end + size + 4 > bytes.size())
      throw Doubt("s3: the chunks of an upload do not add up");
    body += bytes.substr(line_end + 2, size);
    bytes.remove_prefix(line_end + size + 4);
  }
}

std::vector<std::string> words_in(const std::string& text, char separator) {
  std::vector<std::string> words = split(text, separator);
  for (std::string& word : words) word = std::string(trim(word));
  std::erase(words, "");
  return words;
}

std::string hmac(const std::string& key, std::string_view text) {
  unsigned char code[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
       text.size(), code, &size);
  return {reinterpret_cast<const char*>(code), size};
}

}  // namespace

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string Request::parameter(const std::string& name) const { return has(name) ? query.at(name) : ""; }

Request address_of(const http::Message& message) {
  Request request{.method = message.method};
  const std::size_t mark = std::min(message.target.find('?'), message.target.size());
  const std::string path = percent_decoded(std::string_view(message.target).substr(0, mark));
  const std::size_t slash = std::min(path.find('/', 1), path.size());
  if (slash > 0) request.bucket = path.substr(1, slash - 1);
  if (slash < path.size()) request.key = path.substr(slash + 1);
  if (mark == message.target.size()) return request;
  for (const std::string& pair : words_in(replace_all(message.target.substr(mark + 1), "+", "%20"), '&')) {
    const std::size_t equals = pair.find('=');
    const std::string name = percent_decoded(pair.substr(0, equals));
    if (name == "x-id" || kOfASignature.contains(lower_case(name)) || kOfAVersion2Url.contains(name)) continue;
    request.query[name] = equals == std::string::npos ? "" : percent_decoded(pair.substr(equals + 1));
  }
  return request;
}

Request request_of(const http::Message& message) {
  Request request = address_of(message);
  for (const auto& [given, value] : message.headers) {
    const std::string name = lower_case(given);
    // Servers differ in the checksums that they know, and loopback needs none.
    if (kOfASignature.contains(name) || kOfTransport.contains(name) || name.starts_with("x-amz-checksum-")) continue;
    std::string& all = request.headers[name];
    all += (all.empty() ? "" : ",") + value;
  }
  const bool is_in_chunks = message.header("x-amz-content-sha256").starts_with("STREAMING-");
  request.body = is_in_chunks ? without_chunks(message.body) : message.body;
  std::vector<std::string> codings = words_in(message.header("content-encoding"), ',');
  std::erase(codings, "aws-chunked");
  request.headers.erase("content-encoding");
  if (!codings.empty()) request.headers["content-encoding"] = join(codings, ", ");
  return request;
}

http::Message signed_message(Request request, const std::string& host, const Credentials& credentials,
                             const std::string& time) {
  request.headers.insert({{"host", host}, {"x-amz-content-sha256", "UNSIGNED-PAYLOAD"}, {"x-amz-date", time}});
  std::string path = "/" + request.bucket;
  if (!request.key.empty()) path += (request.bucket.empty() ? "" : "/") + request.key;
  path = percent_encoded(path, "/");
  std::vector<std::string> parameters;
  for (const auto& [name, value] : request.query)
    parameters.push_back(percent_encoded(name) + "=" + percent_encoded(value));
  const std::string query = join(parameters, "&");

  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : request.headers) {
    if (name != "host" && name != "range" && !name.starts_with("x-amz-")) continue;
    lines += fmt::format("{}:{}\n", name, join(words_in(value, ' '), " "));
    names.push_back(name);
  }
  const std::string canonical =
      join({request.method, path, query, lines, join(names, ";"), request.headers["x-amz-content-sha256"]}, "\n");
  const std::vector<std::string> scope = {time.substr(0, time.find('T')), kRegion, "s3", "aws4_request"};
  std::string key = "AWS4" + credentials.secret;
  for (const std::string& part : scope) key = hmac(key, part);
  std::string signature;
  for (const char byte : hmac(key, join({"AWS4-HMAC-SHA256", time, join(scope, "/"), sha256_of(canonical)}, "\n")))
    signature += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  request.headers["authorization"] = fmt::format("AWS4-HMAC-SHA256 Credential={}/{},SignedHeaders={},Signature={}",
                                                 credentials.key_id, join(scope, "/"), join(names, ";"), signature);
  return {.method = request.method,
          .target = query.empty() ? path : path + "?" + query,
          .headers = http::Fields(request.headers.begin(), request.headers.end()),
          .body = std::move(request.body)};
}

http::Message error_reply(int status, const std::string& code, const std::string& text) {
  return http::make_reply(
      status, code, "application/xml",
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?><Error><Code>{}</Code><Message>{}</Message></Error>)", code,
                  text));
}

}  // namespace rerunproof::s3
