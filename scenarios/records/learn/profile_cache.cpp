// Remembers the newest profiles, by a digest of all that each was learnt from. So profile_of stays a pure function.
#include <map>
#include <mutex>

#include "scenarios/records/learn/profile.h"

namespace rerunproof::records {
namespace {

void add_names(DigestBuilder& digest, const std::vector<std::string>& names) {
  digest.add(names.size());
  for (const std::string& name : names) digest.add(name);
}

// The spec is taken apart, so that a new member does not compile until it is added here.
Digest digest_of_sources(const Oracle& oracle) {
  const Config& config = oracle.config();
  DigestBuilder digest;
  digest.add(config.manifest).add(config.extract ? 1U : 0U);

  const auto& [key, version, partition, nullable, tie_breakers, deleted, whole, table, has_model, of] = *config.records;
  add_names(digest, key);
  add_names(digest, nullable);
  add_names(digest, tie_breakers);
  digest.add(version)
      .add(partition)
      .add(whole ? 1U : 0U)
      .add(table)
      .add(of)
      .add(config.cut ? 1U : 0U)
      .add(deleted.size());
  for (const auto& [column, value] : deleted) digest.add(column).add(value);

  // The promises that bear on what is generated.
  const Promises& promises = config.promises;
  digest.add(static_cast<std::uint64_t>(promises.on_reuse)).add(static_cast<std::uint64_t>(promises.on_late));
  digest.add(static_cast<std::uint64_t>(promises.order));
  digest.add(promises.max_lateness ? std::to_string(promises.max_lateness->count()) : "");

  for (const auto& [id, input, at, given, is_fixed] : config.batches) {
    const Files files = input.empty() ? Files() : oracle.sample_files(id, max_sample_bytes);
    digest.add(id).add(input).add(at ? format_instant(*at) : "").add(files.size()).add(is_fixed ? 1U : 0U);
    for (const auto& [path, content] : files) digest.add(path).add(digest_of(content));
  }
  return digest.finish();
}

}  // namespace

std::shared_ptr<const Profile> profile_of(const Oracle& oracle) {
  static std::mutex mutex;
  // One for each entry of `records`.
  static std::map<std::string, std::pair<Digest, std::shared_ptr<const Profile>>> known;

  if (!oracle.config().records) throw CannotGenerate("the config does not describe its records");
  // Held throughout, or each thread would have its own copy of large samples.
  const std::lock_guard lock(mutex);
  const Digest sources = digest_of_sources(oracle);
  auto& [newest_sources, newest] = known[oracle.config().records->of];
  if (!newest || sources != newest_sources) {
    newest = std::make_shared<const Profile>(learn_profile(oracle));
    newest_sources = sources;
  }
  return newest;
}

}  // namespace rerunproof::records
