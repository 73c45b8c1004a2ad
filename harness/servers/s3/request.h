#pragma once

#include <map>
#include <string>

#include "servers/http/message.h"

namespace rerunproof::s3 {

// A path-style request, without whatever concerns its signature or guards its transport.
struct Request {
  std::string method;
  std::string bucket;
  std::string key;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // By names in lower case.
  std::string body;

  // Empty if there is none.
  std::string header(const std::string& name) const;
  std::string parameter(const std::string& name) const;

  bool has(const std::string& parameter) const { return query.contains(parameter); }
  bool only_reads() const { return method == "GET" || method == "HEAD" || has("select"); }
};

// Its method, bucket, key and query.
Request address_of(const http::Message& message);
// All of it. Throws Doubt if its body is in chunks that do not add up.
Request request_of(const http::Message& message);

struct Credentials {
  std::string key_id;
  std::string secret;
};

inline constexpr const char* kRegion = "us-east-1";

// With AWS Signature Version 4. `time` is as in 20260301T120000Z.
http::Message signed_message(Request request, const std::string& host, const Credentials& credentials,
                             const std::string& time);

http::Message error_reply(int status, const std::string& code, const std::string& text);

// Thrown for a request that S3 would turn down.
struct Refusal {
  int status = 0;
  std::string code;
  std::string text;
};

}  // namespace rerunproof::s3
