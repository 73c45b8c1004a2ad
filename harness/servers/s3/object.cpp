#include "servers/s3/object.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <set>

#include "model/text.h"

namespace rerunproof::s3 {
namespace {

constexpr std::int64_t kNanoseconds = 1'000'000'000;

const std::string kClass = "x-amz-storage-class";
const std::string kEncryption = "x-amz-server-side-encryption";
const std::string kKeyDigest = "server-side-encryption-customer-key-md5";

const std::set<std::string> kContentHeaders = {"cache-control",    "content-disposition", "content-encoding",
                                               "content-language", "content-type",        "expires"};
const std::set<std::string> kClasses = {"STANDARD",   "REDUCED_REDUNDANCY",  "STANDARD_IA",
                                        "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER_IR",
                                        "GLACIER",    "DEEP_ARCHIVE"};
const std::set<std::string> kEncryptions = {"AES256", "aws:kms", "aws:kms:dsse"};

const Refusal kFailed = {412, "PreconditionFailed", "At least one of the preconditions did not hold."};

bool is_metadata(const std::string& name) {
  return kContentHeaders.contains(name) || name.starts_with("x-amz-meta-") || name == "x-amz-website-redirect-location";
}

std::time_t seconds_of(const Object& object) { return object.version.modified / kNanoseconds; }

bool has_tag_in(const std::string& list, const Object& object) {
  return std::ranges::any_of(split(replace_all(list, "\"", ""), ','),
                             [&](const std::string& tag) { return trim(tag) == "*" || trim(tag) == object.etag; });
}

// Nothing if that is no date.
std::optional<bool> is_newer_than(const std::string& date, const Object& object) {
  std::tm parts = {};
  if (::strptime(date.c_str(), "%a, %d %b %Y %H:%M:%S", &parts) == nullptr) return std::nullopt;
  return seconds_of(object) > ::timegm(&parts);
}

// A condition on the tag outranks its fellow on the time. False if the client has the object already.
bool meets_conditions(const Request& request, const std::string& start, const Object& object) {
  const std::string wanted = request.header(start + "if-match");
  const std::string unwanted = request.header(start + "if-none-match");
  if (wanted.empty() ? is_newer_than(request.header(start + "if-unmodified-since"), object).value_or(false)
                     : !has_tag_in(wanted, object))
    throw Refusal(kFailed);
  return unwanted.empty() ? is_newer_than(request.header(start + "if-modified-since"), object).value_or(true)
                          : !has_tag_in(unwanted, object);
}

void check_access(const Object* object, const std::string& key_digest, bool reads_content) {
  if (object == nullptr) throw Refusal(kNoSuchKey);
  const std::string needed = object->header("x-amz-" + kKeyDigest);
  if (needed.empty() != key_digest.empty())
    throw Refusal{400, "InvalidRequest", "The encryption parameters do not fit how the object was stored."};
  if (needed != key_digest) throw Refusal{403, "AccessDenied", "The object was stored with another key."};
  if (reads_content && (object->storage_class() == "GLACIER" || object->storage_class() == "DEEP_ARCHIVE"))
    throw Refusal{403, "InvalidObjectState", "The operation is not valid for the object's storage class."};
}

}  // namespace

std::string Object::header(const std::string& name) const {
  const auto found = version.headers.find(name);
  return found == version.headers.end() ? "" : found->second;
}

std::string Object::storage_class() const { return header(kClass).empty() ? "STANDARD" : header(kClass); }

std::string Object::time() const {
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(seconds_of(*this)), version.modified % kNanoseconds / 1'000'000);
}

Headers headers_to_keep(const Request& request, const Object* source) {
  const std::string encryption = request.header(kEncryption);
  if (request.headers.contains(kClass) && !kClasses.contains(request.header(kClass)))
    throw Refusal{400, "InvalidStorageClass", "The storage class is not valid."};
  if (!encryption.empty() && (!kEncryptions.contains(encryption) || request.headers.contains("x-amz-" + kKeyDigest)))
    throw Refusal{400, "InvalidArgument", "The encryption method is not supported."};
  if (request.headers.contains(kEncryption + "-aws-kms-key-id") && !encryption.starts_with("aws:kms"))
    throw Refusal{400, "InvalidArgument", "A KMS key needs the encryption method aws:kms."};

  Headers kept;
  const bool inherits = source != nullptr && request.header("x-amz-metadata-directive") != "REPLACE";
  for (const auto& header : inherits ? source->version.headers : request.headers) {
    if (is_metadata(header.first)) kept.insert(header);
  }
  // A copy never inherits these. The customer's key itself is not kept.
  for (const auto& [name, value] : request.headers) {
    if (name == kClass ? value != "STANDARD" : name.starts_with(kEncryption) && !name.ends_with("-customer-key"))
      kept[name] = value;
  }
  return kept;
}

void add_encryption_headers(const Headers& kept, http::Message& reply) {
  if (!kept.contains("x-amz-" + kKeyDigest)) reply.set(kEncryption, "AES256");
  for (const auto& [name, value] : kept) {
    if (name.starts_with(kEncryption) && !name.ends_with("-context")) reply.set(name, value);
  }
}

void describe(const Object& object, const Request& request, http::Message& reply) {
  reply.set("ETag", '"' + object.etag + '"');
  reply.set("Last-Modified", fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(seconds_of(object))));
  reply.set("Accept-Ranges", "bytes");
  reply.set("Content-Type", "binary/octet-stream");
  for (const auto& [name, value] : object.version.headers) {
    if (is_metadata(name) || name == kClass) reply.set(name, value);
    if (name == "x-amz-tagging") reply.set("x-amz-tagging-count", std::to_string(split(value, '&').size()));
  }
  add_encryption_headers(object.version.headers, reply);
  for (const std::string& name : kContentHeaders) {
    const std::string wanted = request.parameter("response-" + name);
    if (!wanted.empty() && wanted.find_first_of("\r\n") == std::string::npos) reply.set(name, wanted);
  }
}

void check_write(const Request& request, const Object* object) {
  if (request.headers.contains("if-none-match")) {
    if (request.header("if-none-match") != "*" || request.method == "DELETE")
      throw Refusal{501, "NotImplemented", "If-None-Match takes only *, and only on an upload or a copy."};
    if (object != nullptr) throw Refusal(kFailed);
  }
  if (!request.headers.contains("if-match")) return;
  if (object == nullptr) throw Refusal(kNoSuchKey);
  if (!has_tag_in(request.header("if-match"), *object)) throw Refusal(kFailed);
}

bool check_read(const Request& request, const Object* object) {
  check_access(object, request.header("x-amz-" + kKeyDigest), request.method != "HEAD");
  return meets_conditions(request, "", *object);
}

void check_source_of_copy(const Request& request, const Object* source) {
  check_access(source, request.header("x-amz-copy-source-" + kKeyDigest), true);
  if (!meets_conditions(request, "x-amz-copy-source-", *source)) throw Refusal(kFailed);
}

void check_copy_onto_itself(const Request& request) {
  const auto changes_it = [](const auto& header) {
    return header.first == kClass || header.first.starts_with(kEncryption) ||
           header.first == "x-amz-website-redirect-location";
  };
  if (request.header("x-amz-metadata-directive") != "REPLACE" && std::ranges::none_of(request.headers, changes_it))
    throw Refusal{400, "InvalidRequest",
                  "A copy of an object onto itself must change its metadata, class or encryption."};
}

}  // namespace rerunproof::s3
