#include "servers/s3/account.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "model/error.h"
#include "model/sha256.h"
#include "model/text.h"
#include "model/urls.h"
#include "support/cancellation.h"
#include "support/secrets.h"

namespace rerunproof::s3 {
namespace {

constexpr int kNotFound = 404;
constexpr std::size_t kLongestBucketName = 63;
const std::string kCopySource = "x-amz-copy-source";
const std::string kTagging = "x-amz-tagging";
const std::string kTagOfParts = "etag";  // Among an object's kept headers, since it does not follow from the content.

const std::set<std::string> kForTheServer = {"content-md5", "range", "x-amz-copy-source-range", kTagging,
                                             "x-amz-tagging-directive"};
const std::set<std::string> kFromTheServer = {"content-length", "content-range", "content-type", "etag",
                                              "x-amz-mp-parts-count"};

std::vector<std::string> texts_at(const std::string& xml, const char* path) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
  std::vector<std::string> texts;
  for (const pugi::xpath_node& found : document.select_nodes(path)) texts.emplace_back(found.node().text().get());
  return texts;
}

std::string tags_as_header(const std::string& xml) {
  std::vector<std::string> tags = texts_at(xml, "/*/TagSet/Tag/Key");
  const std::vector<std::string> values = texts_at(xml, "/*/TagSet/Tag/Value");
  for (std::size_t i = 0; i < tags.size(); ++i)
    tags[i] = percent_encoded(tags[i]) + "=" + percent_encoded(i < values.size() ? values[i] : "");
  std::ranges::sort(tags);
  return join(tags, "&");
}

Refusal not_supported(const std::string& what) {
  return {501, "NotImplemented", "The throwaway server of rerunproof does not support " + what + "."};
}

bool is_a_bucket_name(const std::string& name) {
  return name.size() >= 3 && name.size() <= kLongestBucketName && name.front() != '.' && name.front() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
}

// Whether a parameter leaves the kind of request as it is.
bool is_a_detail(const std::string& name) {
  return name.starts_with("response-") || lower_case(name).starts_with("x-") || name == "versionId";
}

bool asks_only_for(const Request& request, const std::set<std::string>& names) {
  return std::ranges::all_of(request.query,
                             [&](const auto& each) { return names.contains(each.first) || is_a_detail(each.first); });
}

ObjectName source_of(const Request& request) {
  const std::string given = request.header(kCopySource);
  std::string path = percent_decoded(given.substr(0, given.find("?versionId=")));
  if (path.starts_with('/')) path.erase(0, 1);
  const std::size_t slash = path.find('/');
  if (slash == std::string::npos) throw Refusal{400, "InvalidArgument", "The source of a copy must be BUCKET/KEY."};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

// The digits below the milliseconds, which no client sees, tell two workers' writes apart.
std::int64_t time_of_a_write() {
  static std::atomic<std::int64_t> writes = 0;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return std::chrono::nanoseconds(now).count() + ++writes % 1'000'000;
}

std::string md5_of(const std::string& content) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  EVP_Digest(content.data(), content.size(), digest, &size, EVP_md5(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, digest + size, ""));
}

std::string etag_of(const Version& version, const std::string& content) {
  return version.headers.contains(kTagOfParts) ? version.headers.at(kTagOfParts) : md5_of(content);
}

// From the list that completes an upload: the digest of the parts' digests, and their number.
std::string etag_of_parts(const std::string& xml) {
  const std::vector<std::string> tags = texts_at(xml, "/*/Part/ETag");
  const std::string digits = replace_all(join(tags, ""), "\"", "");
  std::string digests;
  for (std::size_t i = 0; i < digits.size(); i += 2)
    digests += static_cast<char>(std::strtol(digits.substr(i, 2).c_str(), nullptr, 16));
  return fmt::format("{}-{}", md5_of(digests), tags.size());
}

http::Message with_no_body(int status) { return {.status = status, .reason = "OK"}; }

}  // namespace

Account::Account(Mirror mirror, std::set<std::string> named)
    : mirror_(std::move(mirror)), named_(std::move(named)), prefix_("x" + random_hex(4) + "-") {}

std::string Account::key_on_server(const ObjectName& name) const {
  return name.second.empty() ? "" : prefix_ + sha256_of(name.first + "/" + name.second);
}

http::Message Account::ask(Request request) const {
  const ObjectName name = {request.bucket, request.key};
  Headers headers = {{"content-type", "application/octet-stream"}};
  for (const auto& header : request.headers) {
    if (kForTheServer.contains(header.first)) headers.insert(header);
  }
  if (request.headers.contains(kCopySource)) {
    headers[kCopySource] = fmt::format("/{}/{}", ThrowawayServer::kBucket, key_on_server(source_of(request)));
    headers["x-amz-metadata-directive"] = "REPLACE";
  }
  std::erase_if(request.query, [](const auto& each) { return is_a_detail(each.first); });
  const bool gives_content =
      (request.method == "GET" && asks_only_for(request, {"partNumber"})) || request.has("select");
  request.headers = std::move(headers);
  request.key = key_on_server(name);
  http::Message reply = server_->ask(std::move(request));
  std::erase_if(reply.headers, [](const auto& field) { return !kFromTheServer.contains(lower_case(field.first)); });
  if (gives_content && reply.is_success()) return reply;
  reply.body = replace_all(std::move(reply.body), ThrowawayServer::kBucket, name.first);
  if (!name.second.empty()) {
    const std::string as_xml = replace_all(replace_all(name.second, "&", "&amp;"), "<", "&lt;");
    reply.body = replace_all(std::move(reply.body), key_on_server(name), as_xml);
  }
  return reply;
}

http::Message Account::insist(Request request) const {
  throw_if_cancelled();
  const std::string name = request.bucket + "/" + request.key;
  const bool may_be_gone = request.method == "DELETE";
  http::Message reply = ask(std::move(request));
  if (reply.is_success() || (may_be_gone && reply.status == kNotFound)) return reply;
  throw Doubt(
      fmt::format("s3://{}: the throwaway server failed: {}", name, join(texts_at(reply.body, "//Message"), " ")));
}

const Object* Account::find(const ObjectName& name) const {
  const auto found = held_.find(name);
  return found == held_.end() ? nullptr : &found->second;
}

void Account::restore() {
  for (const auto& [id, upload] : std::exchange(uploads_, {})) {
    if (upload.object.etag.empty()) insist({"DELETE", upload.name.first, upload.name.second, {{"uploadId", id}}});
  }
  const std::map<ObjectName, Version> wanted = mirror_.list();
  std::erase_if(held_, [&](const auto& object) {
    if (!wanted.contains(object.first)) insist({"DELETE", object.first.first, object.first.second});
    return !wanted.contains(object.first);
  });
  std::set<std::string> buckets = named_;
  for (const auto& [name, version] : wanted) {
    buckets.insert(name.first);
    if (name.second.empty() || (held_.contains(name) && held_.at(name).version == version)) continue;
    std::string content = mirror_.read(name);
    const std::string etag = etag_of(version, content);
    insist({"PUT", name.first, name.second, {}, version.headers, std::move(content)});
    held_[name] = {version, etag};
  }
  *buckets_.lock() = std::move(buckets);
}

http::Message Account::answer(Request request) {
  try {
    if (request.bucket.empty() && request.only_reads()) return list_buckets(*buckets_.lock());
    if (!is_a_bucket_name(request.bucket)) throw Refusal{400, "InvalidBucketName", "The bucket's name is not valid."};
    for (const auto& [name, value] : request.headers) {
      if (name.find("-object-lock-") != std::string::npos || name == "x-amz-write-offset-bytes")
        throw not_supported("object locks or appends");
    }
    buckets_.lock()->insert(request.bucket);
    return request.key.empty() ? answer_on_bucket(request) : answer_on_object(std::move(request));
  } catch (const Refusal& refusal) {
    return error_reply(refusal.status, refusal.code, refusal.text);
  }
}

http::Message Account::answer_on_bucket(const Request& request) {
  if (request.method == "GET" && request.has("uploads")) return list_uploads(request, uploads_);
  if (request.method == "GET" && asks_only_for(request, {"continuation-token", "delimiter", "encoding-type",
                                                         "fetch-owner", "key-marker", "list-type", "marker", "max-keys",
                                                         "prefix", "start-after", "version-id-marker", "versions"}))
    return list_objects(request, held_);
  if (request.only_reads()) {
    http::Message reply = ask(request);
    reply.set("x-amz-bucket-region", kRegion);
    return reply;
  }
  if (request.method == "POST" && request.has("delete")) return remove_all(request);
  // They would outlast the scenario.
  if (!request.query.empty()) throw not_supported("changes to a bucket's settings, such as versioning");
  // As S3 does in us-east-1, for a bucket that its owner makes again.
  if (request.method == "PUT") return with_no_body(200);
  if (request.method != "DELETE") throw not_supported("uploads by form");
  if (const auto first = held_.lower_bound({request.bucket, ""});
      first != held_.end() && first->first.first == request.bucket)
    throw Refusal{409, "BucketNotEmpty", "The bucket is not empty."};
  buckets_.lock()->erase(request.bucket);
  return with_no_body(204);
}

http::Message Account::answer_on_object(Request request) {
  const ObjectName name = {request.bucket, request.key};
  if (request.has("uploadId")) return answer_on_upload(std::move(request));
  if (request.only_reads()) return read(request);
  if (request.method == "POST" && request.has("uploads")) return begin_upload(request);
  if (request.method == "PUT" && asks_only_for(request, {})) return put(std::move(request));
  if (request.method == "DELETE" && asks_only_for(request, {})) return remove(request);
  if (!request.has("tagging") && !request.has("acl")) throw not_supported("this request on an object");
  if (find(name) == nullptr) throw Refusal(kNoSuchKey);
  if (request.has("acl")) return with_no_body(200);  // The pipeline is the only user.
  http::Message reply = ask(std::move(request));
  if (reply.is_success()) keep(name, held_.at(name));
  return reply;
}

http::Message Account::read(const Request& request) const {
  const Object* object = find({request.bucket, request.key});
  if (object == nullptr) throw Refusal(kNoSuchKey);
  if (request.has("attributes")) {
    return Document("GetObjectAttributesResponse", {{"ETag", object->etag},
                                                    {"StorageClass", object->storage_class()},
                                                    {"ObjectSize", std::to_string(object->version.size)}})
        .reply();
  }
  if (!asks_only_for(request, {"partNumber"})) return ask(request);
  const bool is_wanted = check_read(request, object);
  http::Message reply = is_wanted ? ask(request) : http::Message{.status = 304, .reason = "Not Modified"};
  if (reply.is_success() || !is_wanted) describe(*object, request, reply);
  return reply;
}

http::Message Account::put(Request request) {
  const ObjectName name = {request.bucket, request.key};
  const bool is_a_copy = request.headers.contains(kCopySource);
  const Object* source = is_a_copy ? find(source_of(request)) : nullptr;
  if (is_a_copy) check_source_of_copy(request, source);
  Headers headers = headers_to_keep(request, source);
  check_write(request, find(name));
  if (is_a_copy && source == find(name)) check_copy_onto_itself(request);
  http::Message reply = ask(std::move(request));
  if (!reply.is_success()) return reply;
  const Object& object = keep(name, {{.modified = time_of_a_write(), .headers = std::move(headers)}});
  const std::string etag = '"' + object.etag + '"';
  if (is_a_copy) reply = Document("CopyObjectResult", {{"LastModified", object.time()}, {"ETag", etag}}).reply();
  if (!is_a_copy) reply.set("ETag", etag);
  add_encryption_headers(object.version.headers, reply);
  return reply;
}

http::Message Account::begin_upload(const Request& request) {
  const Upload upload = {{request.bucket, request.key},
                         {{.modified = time_of_a_write(), .headers = headers_to_keep(request, nullptr)}}};
  http::Message reply = ask(request);
  for (const std::string& id : texts_at(reply.body, "/*/UploadId")) uploads_[id] = upload;
  if (reply.is_success()) add_encryption_headers(upload.object.version.headers, reply);
  return reply;
}

http::Message Account::answer_on_upload(Request request) {
  const ObjectName name = {request.bucket, request.key};
  const std::string method = request.method;
  const auto upload = uploads_.find(request.parameter("uploadId"));
  if (upload == uploads_.end() || upload->second.name != name ||
      (!upload->second.object.etag.empty() && method != "POST"))
    throw Refusal{404, "NoSuchUpload", "The upload does not exist."};
  Object& object = upload->second.object;
  if (request.headers.contains(kCopySource)) check_source_of_copy(request, find(source_of(request)));
  if (method == "POST") check_write(request, find(name));
  const std::string etag = method == "POST" ? etag_of_parts(request.body) : "";
  // S3 answers a completion that is sent again as it did the first.
  http::Message reply = object.etag.empty() ? ask(std::move(request)) : with_no_body(200);
  if (!reply.is_success() || method == "GET") return reply;
  if (method == "DELETE") {
    uploads_.erase(upload);
    return reply;
  }
  if (method == "POST") {
    if (object.etag.empty()) {
      object.version.modified = time_of_a_write();
      object.version.headers[kTagOfParts] = etag;
      object = keep(name, object);
    }
    reply = Document("CompleteMultipartUploadResult",
                     {{"Location", "/" + name.first + "/" + percent_encoded(name.second, "/")},
                      {"Bucket", name.first},
                      {"Key", name.second},
                      {"ETag", '"' + object.etag + '"'}})
                .reply();
  }
  add_encryption_headers(object.version.headers, reply);
  return reply;
}

http::Message Account::remove(const Request& request) {
  const ObjectName name = {request.bucket, request.key};
  check_write(request, find(name));
  if (held_.erase(name) > 0) {
    insist({"DELETE", name.first, name.second});
    mirror_.remove(name);
  }
  return with_no_body(204);
}

http::Message Account::remove_all(const Request& request) {
  pugi::xml_document document;
  if (!document.load_buffer(request.body.data(), request.body.size(),
                            pugi::parse_default | pugi::parse_ws_pcdata_single) ||
      !document.first_child().child("Object"))
    throw Refusal{400, "MalformedXML", "The request names no object."};
  Document result("DeleteResult");
  for (const pugi::xml_node& object : document.first_child().children("Object")) {
    Request one = {"DELETE", request.bucket, object.child_value("Key")};
    if (!object.child("ETag").empty()) one.headers["if-match"] = object.child_value("ETag");
    try {
      remove(one);
      if (!document.first_child().child("Quiet").text().as_bool()) result.add("Deleted", {{"Key", one.key}});
    } catch (const Refusal& refusal) {
      result.add("Error", {{"Key", one.key}, {"Code", refusal.code}, {"Message", refusal.text}});
    }
  }
  return result.reply();
}

// Takes the bytes and the tags from the server.
const Object& Account::keep(const ObjectName& name, Object object) {
  Object& held = held_[name] = {};  // Like no other, in case of an error below.
  const http::Message content = insist({"GET", name.first, name.second});
  Headers& headers = object.version.headers;
  headers[kTagging] = tags_as_header(insist({"GET", name.first, name.second, {{"tagging", ""}}}).body);
  if (headers[kTagging].empty()) headers.erase(kTagging);
  object.version.size = name.second.ends_with('/') ? 0 : content.body.size();
  object.etag = etag_of(object.version, content.body);
  mirror_.put(name, content.body, object.version);
  return held = std::move(object);
}

}  // namespace rerunproof::s3
