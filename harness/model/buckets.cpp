#include "model/buckets.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kShortestBucketName = 3;
constexpr std::size_t kLongestBucketName = 53;  // S3's 63, less the prefix that tells the workers' buckets apart.

}  // namespace

std::string bucket_in(const std::string& url) {
  return url.substr(kS3Scheme.size(), url.find('/', kS3Scheme.size()) - kS3Scheme.size());
}

std::string bucket_location(const TargetSpec& target) {
  if (kind_of(target).is_database_file() || !kind_of(target).is_on_disk())
    throw UsageError(fmt::format("a {} target cannot lie in a bucket", target.kind));
  const std::string& url = target.location;
  const std::string bucket = bucket_in(url);
  const auto is_a_sign = [](char letter) { return letter == '.' || letter == '-'; };
  // It is not quoted, as it may hold a password.
  if (bucket.size() < kShortestBucketName || bucket.size() > kLongestBucketName || is_a_sign(bucket.front()) ||
      is_a_sign(bucket.back()) ||
      bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos) {
    throw UsageError(fmt::format(
        "write s3://BUCKET/PREFIX, where the bucket's name has {} to {} lower-case letters, digits, dots and hyphens",
        kShortestBucketName, kLongestBucketName));
  }
  std::vector<std::string> parts = split(url.substr(kS3Scheme.size()), '/');
  if (parts.back().empty()) parts.pop_back();
  if (std::ranges::any_of(parts, [](const std::string& part) { return part.empty() || part == "." || part == ".."; }))
    throw UsageError(fmt::format("'{}' has an empty part, . or .. in its key", url));
  return std::string(kS3Scheme) + join(parts, "/");
}

std::string mirror_path_of(const std::string& url) {
  for (const std::string_view scheme : {"s3://", "s3a://", "s3n://"}) {
    if (url.starts_with(scheme)) return fmt::format("{}/{}", kBucketsFolder, url.substr(scheme.size()));
  }
  return url;
}

std::string with_bucket_urls(std::string text) {
  const std::string name = std::string(kBucketsFolder.substr(kBucketsFolder.rfind('/') + 1)) + "/";
  for (std::size_t at = 0; (at = text.find(name)) != std::string::npos;) {
    std::size_t start = at;
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (const std::string_view step : {"../", "shm/", "dev/", "/"}) {
        if (has_moved || !std::string_view(text).substr(0, start).ends_with(step)) continue;
        start -= step.size();
        has_moved = true;
      }
    }
    text.replace(start, at + name.size() - start, kS3Scheme);
  }
  return text;
}

}  // namespace rerunproof
