#pragma once

#include <string>
#include <string_view>

#include "model/config.h"

// An s3:// location is a folder among the scenario's files, which mirrors the throwaway server's objects.
namespace rerunproof {

// In the scenario's own /dev/shm, where no pipeline that walks its folder comes upon it.
inline constexpr std::string_view kBucketsFolder = "/dev/shm/.rerunproof-s3";

// s3://BUCKET/KEY, with no slash at its end. Throws UsageError if it names no bucket, if it could not be a path, or if
// no target of that kind can lie in a bucket.
std::string bucket_location(const TargetSpec& target);
std::string bucket_in(const std::string& url);

// The absolute path that stands for an s3://, s3a:// or s3n:// URL. Any other text stays as it is.
std::string mirror_path_of(const std::string& url);

// For the user's eyes: the text with an s3:// URL for each path into the mirror, absolute or relative.
std::string with_bucket_urls(std::string text);

}  // namespace rerunproof
