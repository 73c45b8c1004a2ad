#include "sandbox/process/listing_watch.h"

#include <utility>

namespace rerunproof {

void ListingWatch::lists(pid_t thread, const std::string& folder) {
  if (footprint_.has(folder, Aspect::Overwritten)) return;
  const auto [last, is_new] = last_listed_.try_emplace(thread, folder);
  if (!is_new && last->second != folder) footprint_.add_late(std::exchange(last->second, folder), Aspect::Listing);
}

void ListingWatch::opens_a_folder(pid_t thread) {
  if (const auto last = last_listed_.extract(thread)) footprint_.add_late(last.mapped(), Aspect::Listing);
}

void ListingWatch::creates(pid_t thread, const std::string& path) {
  const auto last = last_listed_.find(thread);
  if (last == last_listed_.end()) return;
  const std::string own_names = last->second + "/liblz4-java-";
  if (!path.starts_with(own_names) || !path.ends_with(".so.lck")) return;
  footprint_.add_listing_from(own_names);
  last_listed_.erase(last);
}

void ListingWatch::finish() {
  for (const auto& [thread, folder] : std::exchange(last_listed_, {})) footprint_.add_late(folder, Aspect::Listing);
}

}  // namespace rerunproof
