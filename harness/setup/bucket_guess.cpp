#include "setup/bucket_guess.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "model/buckets.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "support/files.h"
#include "targets/s3/throwaway.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

constexpr std::size_t kMostEntriesSearched = 2000;
constexpr std::uintmax_t kLargestCodeFile = 1 << 20;

bool speaks_of_s3(const std::string& text) {
  constexpr std::array kWords = {"s3://", "s3a://", "boto3", "s3fs", "S3FileSystem", "S3Client", "AWS_ENDPOINT_URL"};
  return std::ranges::any_of(kWords, [&](const char* word) { return text.find(word) != std::string::npos; });
}

bool code_speaks_of_s3(const std::string& folder) {
  static const std::set<std::string> code = {"",      ".py",   ".sh",  ".sql", ".js",    ".ts",  ".rb",  ".go",
                                             ".yaml", ".toml", ".yml", ".ini", ".scala", ".cfg", ".java"};
  std::size_t searched = 0;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator each(folder, fs::directory_options::skip_permission_denied, unreadable);
       each != fs::recursive_directory_iterator() && ++searched <= kMostEntriesSearched; each.increment(unreadable)) {
    const std::string name = each->path().filename();
    if (name.starts_with('.') || name == "site-packages" || name == "node_modules") each.disable_recursion_pending();
    const bool is_code = each->is_regular_file(unreadable) && code.contains(each->path().extension()) &&
                         each->file_size(unreadable) <= kLargestCodeFile && ::access(each->path().c_str(), R_OK) == 0;
    if (is_code && speaks_of_s3(read_file(each->path()))) return true;
  }
  return false;
}

SourceSpec bucket_as_source(const std::string& bucket) {
  return {.name = replace_all(bucket, ".", "-"), .kind = SourceSpec::Kind::S3, .location = "s3://" + bucket};
}

}  // namespace

bool is_an_object(const std::string& path) {
  const std::string url = with_bucket_urls(path);
  return url != path && !url.starts_with("s3://.");
}

Config with_buckets_if_mentioned(Config config) {
  if (s3::installed_server() && (speaks_of_s3(join(config.run.words, " ")) || code_speaks_of_s3(config.folder)))
    config.sources.push_back(bucket_as_source("rerunproof"));
  return config;
}

void name_buckets(Draft& draft, const std::vector<std::string>& written) {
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
  if (config.targets.empty() && !s3::installed_server() && code_speaks_of_s3(config.folder))
    draft.notes["targets"].emplace_back("If it writes to S3, install MinIO; `rerunproof doctor` says how.");
}

}  // namespace rerunproof
