#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <shared_mutex>

#include "model/buckets.h"
#include "model/error.h"
#include "model/random_names.h"
#include "model/text.h"
#include "servers/http/proxy.h"
#include "servers/kind.h"
#include "servers/s3/account.h"
#include "support/secrets.h"

namespace rerunproof {
namespace s3 {
namespace {

// These would give a client the user's own identity, or lead it past the proxy.
constexpr std::array kHiddenVariables = {"AWS_PROFILE",
                                         "AWS_DEFAULT_PROFILE",
                                         "AWS_ACCESS_KEY",
                                         "AWS_SECRET_KEY",
                                         "AWS_SESSION_TOKEN",
                                         "AWS_SECURITY_TOKEN",
                                         "AWS_TOKEN",
                                         "AWS_CREDENTIAL_FILE",
                                         "AWS_CREDENTIAL_EXPIRATION",
                                         "AWS_ROLE_ARN",
                                         "AWS_IAM_ROLE_ARN",
                                         "AWS_S3_ASSUME_ROLE_ARN",
                                         "AWS_WEB_IDENTITY_TOKEN_FILE",
                                         "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                                         "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                                         "AWS_CONTAINER_AUTHORIZATION_TOKEN",
                                         "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
                                         "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                                         "AWS_USE_FIPS_ENDPOINT",
                                         "AWS_USE_DUALSTACK_ENDPOINT",
                                         "AWS_VIRTUAL_HOSTED_STYLE_REQUEST"};

// What tells a request from the others with its method and key.
constexpr std::array kOperations = {"partNumber", "uploadId", "uploads", "delete", "tagging", "prefix"};

// No signature is checked, since a moved clock would spoil it. A client shows that it is the pipeline by the key's id.
const Credentials& pipelines_keys() {
  static const Credentials keys = {"RERUNPROOF" + random_hex(12), random_hex(20)};
  return keys;
}

std::vector<SourceSpec> sources_in_buckets(const Config& config) {
  std::vector<SourceSpec> sources = config.sources;
  std::erase_if(sources, [](const SourceSpec& source) { return source.kind != "s3"; });
  return sources;
}

std::set<std::string> buckets_of(const Config& config) {
  std::set<std::string> buckets;
  for (const TargetSpec& target : config.targets) {
    if (is_in_a_bucket(target)) buckets.insert(bucket_in(target.location));
  }
  for (const SourceSpec& source : sources_in_buckets(config)) buckets.insert(bucket_in(source.location));
  return buckets;
}

Operation point_of(const std::vector<SourceSpec>& sources, const http::Message& message, const Client& /*client*/) {
  const Request request = address_of(message);
  const auto* operation = std::ranges::find_if(kOperations, [&](const char* name) { return request.has(name); });
  const std::string ending = operation == kOperations.end() ? "" : std::string("?") + *operation;
  const std::string start = fmt::format("{} s3://{}/", request.method, request.bucket);
  const std::string place =
      fmt::format("s3://{}/{}", request.bucket, request.has("prefix") ? request.query.at("prefix") : request.key);
  const auto holds_it = [&](const SourceSpec& source) { return is_within(place, source.location); };
  return {.call = "s3",
          .path = start + request.key + ending,
          .wire = {.to_source = std::ranges::any_of(sources, holds_it),
                   .only_reads = request.only_reads(),
                   .removes = request.method == "DELETE" || request.has("delete")},
          .shape = start + (request.key.empty() ? "" : any_name_like(split(request.key, '/').back())) + ending};
}

class Buckets : public Endpoint {
 public:
  Buckets(std::string address, const Config& config, const std::filesystem::path& root)
      : address_(std::move(address)),
        sources_(sources_in_buckets(config)),
        account_(Mirror(root, [this](const Operation& change) { on_change_ ? on_change_(change) : void(); }),
                 buckets_of(config)),
        proxy_({.name = std::bind_front(point_of, sources_),
                .answer = [this](const http::Message& message, const Client& /*client*/) { return answer(message); },
                .unavailable = error_reply(503, "ServiceUnavailable", "Service is unable to handle request.")}) {}

  Variables environment() const override {
    Variables variables;
    for (const SourceSpec& source : sources_) variables[source.variable()] = source.location;
    for (const char* name : kHiddenVariables) variables[name] = "";
    for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT"})
      variables[name] = "http://" + address_;
    for (const char* name : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"})
      variables[name] = "/dev/null";
    variables.insert({{"AWS_ACCESS_KEY_ID", pipelines_keys().key_id},
                      {"AWS_SECRET_ACCESS_KEY", pipelines_keys().secret},
                      {"AWS_REGION", kRegion},
                      {"AWS_DEFAULT_REGION", kRegion},
                      {"AWS_ALLOW_HTTP", "true"},
                      {"AWS_EC2_METADATA_DISABLED", "true"}});
    return variables;
  }
  void serve(Client& client) override { proxy_.serve(client); }

  void report_changes(const std::function<void(const Operation&)>& listener) override {
    const std::lock_guard lock(mutex_);
    on_change_ = listener;
  }

  void begin(Stage /*stage*/) override {
    const std::lock_guard lock(mutex_);
    account_.restore();
  }

 private:
  http::Message answer(const http::Message& message) {
    if ((message.header("Authorization") + message.target).find(pipelines_keys().key_id) == std::string::npos) {
      return error_reply(403, "InvalidAccessKeyId",
                         "Under rerunproof, use the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
    }
    Request request = request_of(message);
    std::shared_lock reading(mutex_, std::defer_lock);
    std::unique_lock changing(mutex_, std::defer_lock);
    request.only_reads() ? reading.lock() : changing.lock();
    return account_.answer(std::move(request));
  }

  std::string address_;
  std::vector<SourceSpec> sources_;
  std::shared_mutex mutex_;
  std::function<void(const Operation&)> on_change_;
  Account account_;
  http::Proxy proxy_;
};

}  // namespace
}  // namespace s3

extern const ServerKind kS3 = {.name = "s3",
                               .noun = "SeaweedFS",
                               .find = s3::installed_server,
                               .remedy = "micromamba install --channel conda-forge 'seaweedfs!=4.18'",
                               .make_endpoint = [](const ServerSpec& spec, const Config& config,
                                                   const ServerContext& context) -> std::unique_ptr<Endpoint> {
                                 return std::make_unique<s3::Buckets>(spec.address(), config, context.files);
                               }};

}  // namespace rerunproof
