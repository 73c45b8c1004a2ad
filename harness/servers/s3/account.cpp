#include "servers/s3/account.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <atomic>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "model/error.h"
#include "model/instant.h"
#include "model/text.h"
#include "model/urls.h"
#include "support/cancellation.h"
#include "support/secrets.h"

namespace rerunproof::s3 {
namespace {

constexpr int kNotFound = 404;
constexpr std::int64_t kNanoseconds = 1'000'000'000;

const std::set<std::string> kStoredHeaders = {"cache-control",    "content-disposition", "content-encoding",
                                              "content-language", "content-type",        "expires"};

std::vector<std::string> texts_at(const std::string& xml, const char* path) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
  std::vector<std::string> texts;
  for (const pugi::xpath_node& found : document.select_nodes(path)) texts.emplace_back(found.node().text().get());
  return texts;
}

std::string with_own_buckets_only(const std::string& xml, const std::string& prefix) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  for (const pugi::xpath_node& bucket : document.select_nodes("/*/Buckets/Bucket")) {
    if (!std::string_view(bucket.node().child_value("Name")).starts_with(prefix))
      bucket.parent().remove_child(bucket.node());
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

// Those with which a PUT makes the same object again.
Headers stored_headers(const http::Message& object) {
  Headers headers;
  for (const auto& [given, value] : object.headers) {
    const std::string name = lower_case(given);
    if (kStoredHeaders.contains(name) || name.starts_with("x-amz-meta-")) headers[name] = value;
  }
  if (object.header("content-type") == "binary/octet-stream") headers.erase("content-type");
  // That of an upload in parts does not follow from the content.
  if (const std::string tag = replace_all(object.header("etag"), "\"", ""); tag.find('-') != std::string::npos)
    headers["x-minio-source-etag"] = tag;
  return headers;
}

std::string tags_as_header(const std::string& xml) {
  std::vector<std::string> tags = texts_at(xml, "/*/TagSet/Tag/Key");
  const std::vector<std::string> values = texts_at(xml, "/*/TagSet/Tag/Value");
  for (std::size_t i = 0; i < tags.size(); ++i)
    tags[i] = percent_encoded(tags[i]) + "=" + percent_encoded(i < values.size() ? values[i] : "");
  std::ranges::sort(tags);
  return join(tags, "&");
}

http::Message not_supported(const std::string& what) {
  return error_reply(501, "NotImplemented", "The throwaway server of rerunproof does not support " + what + ".");
}

}  // namespace

Account::Account(Mirror mirror, std::set<std::string> named)
    : mirror_(std::move(mirror)), named_(std::move(named)), prefix_("x" + random_hex(4) + "-") {}

http::Message Account::ask(Request request) const {
  if (!request.bucket.empty()) request.bucket.insert(0, prefix_);
  if (const auto source = request.headers.find("x-amz-copy-source"); source != request.headers.end()) {
    std::string& path = source->second;
    path.replace(0, path.starts_with('/') ? 1 : path.starts_with("%2F") ? 3 : 0, "/" + prefix_);
  }
  return server_->ask(std::move(request));
}

void Account::insist(Request request) const {
  throw_if_cancelled();
  const std::string name = request.bucket + "/" + request.key;
  const http::Message reply = ask(std::move(request));
  if (!reply.is_success() && reply.status != kNotFound)
    throw Doubt(fmt::format("s3://{}: cannot be put in place: {}", name, join(texts_at(reply.body, "//Message"), " ")));
}

void Account::restore() {
  for (const auto& [id, name] : std::exchange(uploads_, {}))
    insist({"DELETE", name.first, name.second, {{"uploadId", id}}});
  std::map<ObjectName, Version> wanted = mirror_.list();
  std::set<std::string> buckets = named_;
  for (const auto& object : wanted) buckets.insert(object.first.first);
  for (const std::string& bucket : buckets) wanted.try_emplace({bucket, ""});

  // Backwards, so that a bucket is empty when its turn comes.
  for (auto each = held_.end(); each != held_.begin();) {
    const ObjectName& name = (--each)->first;
    if (wanted.contains(name)) continue;
    insist({"DELETE", name.first, name.second});
    each = held_.erase(each);
  }
  for (const auto& [name, version] : wanted) {
    const auto held = held_.find(name);
    if (held != held_.end() && (name.second.empty() || held->second == version)) continue;
    Request put = {"PUT", name.first, name.second, {}, version.headers, mirror_.read(name)};
    put.headers["x-minio-source-mtime"] = fmt::format(
        "{:%FT%T}.{:09}Z", fmt::gmtime(std::time_t{version.modified / kNanoseconds}), version.modified % kNanoseconds);
    insist(std::move(put));
    held_[name] = version;
  }
}

void Account::provide(const std::string& bucket) {
  if (!bucket.empty() && !held_.contains({bucket, ""}) && ask({"PUT", bucket}).is_success()) held_[{bucket, ""}];
}

http::Message Account::answer(Request request) {
  const bool is_on_a_bucket = request.key.empty() && !request.only_reads() && !request.has("delete");
  const bool gives_content = !request.key.empty() && request.method == "GET" && !request.has("uploadId");
  const Request asked = {
      request.method, request.bucket, request.key, request.query, {}, request.has("delete") ? request.body : ""};
  http::Message reply = is_on_a_bucket ? change_bucket(request) : ask(std::move(request));
  if (!is_on_a_bucket && !asked.only_reads() && reply.is_success()) note_change(asked, reply);

  if (asked.bucket.empty() && reply.is_success()) reply.body = with_own_buckets_only(reply.body, prefix_);
  if (!gives_content || !reply.is_success()) reply.body = replace_all(std::move(reply.body), prefix_, "");
  for (auto& field : reply.headers) field.second = replace_all(field.second, prefix_, "");
  return reply;
}

http::Message Account::change_bucket(const Request& request) {
  // They would outlast the scenario.
  if (!request.query.empty() || request.headers.contains("x-amz-bucket-object-lock-enabled"))
    return not_supported("changes to a bucket's settings, such as versioning");
  if (request.method == "POST" || request.bucket.empty()) return not_supported("uploads by form");
  const ObjectName name = {request.bucket, ""};
  // As S3 does in us-east-1, for a bucket that its owner makes again.
  if (request.method == "PUT" && held_.contains(name)) return {.status = 200, .reason = "OK"};
  http::Message reply = ask({request.method, request.bucket});
  if (reply.is_success() && request.method == "DELETE") held_.erase(name);
  return reply;
}

void Account::note_change(const Request& request, const http::Message& reply) {
  if (request.has("uploads")) {
    for (const std::string& id : texts_at(reply.body, "/*/UploadId")) uploads_[id] = {request.bucket, request.key};
  } else if (request.has("delete")) {
    for (const std::string& key : texts_at(request.body, "/*/Object/Key")) {
      if (!key.empty()) copy_to_mirror({request.bucket, key});
    }
  } else if (!request.has("uploadId")) {
    copy_to_mirror({request.bucket, request.key});
  } else if (request.method != "PUT") {
    uploads_.erase(request.query.at("uploadId"));
    if (request.method == "POST") copy_to_mirror({request.bucket, request.key});
  }
}

void Account::copy_to_mirror(const ObjectName& name) {
  const http::Message object = ask({"GET", name.first, name.second});
  if (!object.is_success()) {
    if (object.status != kNotFound && held_.contains(name))
      throw Doubt(fmt::format("s3://{}/{}: cannot be read back: status {}", name.first, name.second, object.status));
    held_.erase(name);
    return mirror_.remove(name);
  }
  Version& version = held_[name] = {};  // Like no other, in case of an error below.
  Version found = {name.second.ends_with('/') ? 0 : object.body.size(), time_of(name), stored_headers(object)};
  if (!object.header("x-amz-tagging-count").empty())
    found.headers["x-amz-tagging"] = tags_as_header(ask({"GET", name.first, name.second, {{"tagging", ""}}}).body);
  mirror_.put(name, object.body, found);
  version = std::move(found);
}

// Only a listing gives milliseconds. The digits below them, which no client sees, tell two workers' writes apart.
std::int64_t Account::time_of(const ObjectName& name) const {
  const http::Message listing =
      ask({"GET", name.first, "", {{"list-type", "2"}, {"prefix", name.second}, {"max-keys", "1"}}});
  const std::optional<Instant> time = parse_instant(join(texts_at(listing.body, "/*/Contents/LastModified"), " "));
  if (!time) throw Doubt(fmt::format("s3://{}/{}: the server has it, but does not list it", name.first, name.second));
  static std::atomic<std::int64_t> writes = 0;
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time->time_since_epoch());
  return std::chrono::nanoseconds(milliseconds).count() + ++writes % (kNanoseconds / 1000);
}

}  // namespace rerunproof::s3
