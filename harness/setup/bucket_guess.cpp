#include "setup/bucket_guess.h"

#include <set>

#include "model/buckets.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "servers/s3/throwaway.h"
#include "setup/project_text.h"

namespace rerunproof {
namespace {

bool speaks_of_s3(const std::string& text) {
  return mentions_any(text, {"s3://", "s3a://", "boto3", "s3fs", "S3FileSystem", "S3Client", "AWS_ENDPOINT_URL"});
}

SourceSpec bucket_as_source(const std::string& bucket) {
  return {.name = replace_all(bucket, ".", "-"), .kind = "s3", .location = "s3://" + bucket};
}

}  // namespace

bool is_an_object(const std::string& path) {
  const std::string url = with_bucket_urls(path);
  return url != path && !url.starts_with("s3://.");
}

Config with_buckets_if_mentioned(Config config, const std::string& text) {
  if (s3::installed_server() && speaks_of_s3(text)) config.sources.push_back(bucket_as_source("rerunproof"));
  return config;
}

void name_buckets(Draft& draft, const std::vector<std::string>& written, const std::string& text) {
  std::set<std::string> buckets;
  for (const std::string& path : written) {
    if (is_an_object(path)) buckets.insert(bucket_in(with_bucket_urls(path)));
  }
  Config& config = draft.config;
  std::erase_if(config.scratch, is_an_object);
  std::erase_if(config.side_effects, is_an_object);
  for (TargetSpec& target : config.targets) {
    target.location = with_bucket_urls(target.location);
    if (is_in_a_bucket(target)) buckets.erase(bucket_in(target.location));
  }
  for (const std::string& bucket : buckets) config.sources.push_back(bucket_as_source(bucket));
  for (std::string& note : draft.notes["targets"]) note = with_bucket_urls(note);
  if (config.targets.empty() && !s3::installed_server() && speaks_of_s3(text))
    draft.notes["targets"].emplace_back("If it writes to S3, install SeaweedFS; `rerunproof doctor` says how.");
}

}  // namespace rerunproof
