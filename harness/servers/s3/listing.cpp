#include "servers/s3/listing.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "model/text.h"
#include "model/urls.h"

namespace rerunproof::s3 {
namespace {

constexpr std::size_t kLongestPage = 1000;

void add_texts(pugi::xml_node parent, const Document::Texts& texts) {
  for (const auto& [name, text] : texts) parent.append_child(name.c_str()).text() = text.c_str();
}

std::size_t page_size_of(const Request& request) {
  const std::string given = request.parameter("max-keys");
  std::size_t size = kLongestPage;
  if (!given.empty() && std::from_chars(given.data(), given.data() + given.size(), size).ec != std::errc())
    throw Refusal{400, "InvalidArgument", "max-keys must be a whole number."};
  return std::min(size, kLongestPage);
}

struct Page {
  std::map<std::string, const Object*> entries;  // A common prefix has no object.
  bool is_truncated = false;
};

Page page_after(const std::string& marker, const Request& request, const std::map<ObjectName, Object>& objects) {
  const std::string prefix = request.parameter("prefix");
  const std::string delimiter = request.parameter("delimiter");
  const std::size_t size = page_size_of(request);
  Page page;
  for (auto each = objects.lower_bound({request.bucket, std::max(prefix, marker)}); each != objects.end(); ++each) {
    const auto& [bucket, key] = each->first;
    if (bucket != request.bucket || !key.starts_with(prefix)) break;
    const std::size_t end = delimiter.empty() ? std::string::npos : key.find(delimiter, prefix.size());
    const std::string name = end == std::string::npos ? key : key.substr(0, end + delimiter.size());
    if (name == marker || page.entries.contains(name)) continue;
    if (page.entries.size() == size) return {std::move(page.entries), size > 0};
    page.entries[name] = end == std::string::npos ? &each->second : nullptr;
  }
  return page;
}

}  // namespace

Document::Document(const char* name, const Texts& texts) {
  document_.append_child(name).append_attribute("xmlns") = "http://s3.amazonaws.com/doc/2006-03-01/";
  add(texts);
}

void Document::add(const Texts& texts) { add_texts(document_.first_child(), texts); }

void Document::add(const std::string& path, const Texts& texts) {
  const std::vector<std::string> names = split(path, '/');
  pugi::xml_node node = document_.first_child();
  for (const std::string& name : names) {
    const pugi::xml_node known = &name == &names.back() ? pugi::xml_node() : node.child(name.c_str());
    node = known.empty() ? node.append_child(name.c_str()) : known;
  }
  add_texts(node, texts);
}

http::Message Document::reply() const {
  std::ostringstream text;
  document_.save(text, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return http::make_reply(200, "OK", "application/xml", text.str());
}

http::Message list_objects(const Request& request, const std::map<ObjectName, Object>& objects) {
  const bool has_versions = request.has("versions");
  const bool has_tokens = request.parameter("list-type") == "2";
  const bool is_encoded = request.parameter("encoding-type") == "url";
  const auto shown = [&](const std::string& key) { return is_encoded ? percent_encoded(key, "/") : key; };
  const std::string start = request.parameter(has_versions ? "key-marker" : has_tokens ? "start-after" : "marker");
  const std::string token = request.parameter("continuation-token");
  const Page page = page_after(token.empty() ? start : percent_decoded(token), request, objects);

  Document list(has_versions ? "ListVersionsResult" : "ListBucketResult",
                {{"Name", request.bucket},
                 {"Prefix", shown(request.parameter("prefix"))},
                 {"MaxKeys", std::to_string(page_size_of(request))},
                 {"IsTruncated", page.is_truncated ? "true" : "false"}});
  const std::string marker = has_versions ? "KeyMarker" : "Marker";
  if (!has_tokens || !start.empty()) list.add({{has_tokens ? "StartAfter" : marker, shown(start)}});
  if (has_tokens) list.add({{"KeyCount", std::to_string(page.entries.size())}});
  if (!token.empty()) list.add({{"ContinuationToken", token}});
  if (!request.parameter("delimiter").empty()) list.add({{"Delimiter", shown(request.parameter("delimiter"))}});
  if (is_encoded) list.add({{"EncodingType", "url"}});
  if (page.is_truncated) {
    const std::string& last = page.entries.rbegin()->first;
    list.add(
        {{has_tokens ? "NextContinuationToken" : "Next" + marker, has_tokens ? percent_encoded(last) : shown(last)}});
  }
  for (const auto& [key, object] : page.entries) {
    if (object == nullptr) continue;
    Document::Texts texts = {{"Key", shown(key)},
                             {"LastModified", object->time()},
                             {"ETag", '"' + object->etag + '"'},
                             {"Size", std::to_string(object->version.size)},
                             {"StorageClass", object->storage_class()}};
    if (has_versions) texts.insert(texts.end(), {{"VersionId", "null"}, {"IsLatest", "true"}});
    list.add(has_versions ? "Version" : "Contents", texts);
  }
  for (const auto& [prefix, object] : page.entries) {
    if (object == nullptr) list.add("CommonPrefixes", {{"Prefix", shown(prefix)}});
  }
  return list.reply();
}

http::Message list_uploads(const Request& request, const std::map<std::string, Upload>& uploads) {
  Document list("ListMultipartUploadsResult", {{"Bucket", request.bucket}, {"IsTruncated", "false"}});
  for (const auto& [id, upload] : uploads) {
    const auto& [bucket, key] = upload.name;
    if (bucket != request.bucket || !key.starts_with(request.parameter("prefix")) || !upload.object.etag.empty())
      continue;
    list.add("Upload", {{"Key", key},
                        {"UploadId", id},
                        {"StorageClass", upload.object.storage_class()},
                        {"Initiated", upload.object.time()}});
  }
  return list.reply();
}

http::Message list_buckets(const std::set<std::string>& names) {
  Document list("ListAllMyBucketsResult");
  list.add("Buckets", {});
  for (const std::string& name : names) list.add("Buckets/Bucket", {{"Name", name}, {"CreationDate", Object().time()}});
  return list.reply();
}

}  // namespace rerunproof::s3
