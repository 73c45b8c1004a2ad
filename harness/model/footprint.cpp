#include "model/footprint.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "model/digest.h"
#include "model/footprint_log.h"
#include "model/settings_format.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kAspects = 0xff;
constexpr std::size_t kMostJsonSettings = 64;  // A run that reads more JSON files is reading data.

std::uint64_t key_of(std::string_view path) { return digest_of(path).low & ~kAspects; }
std::uint64_t bit_of(Aspect aspect) { return static_cast<std::uint64_t>(aspect); }

struct OpenLog {
  std::atomic<bool> is_open = false;
  std::mutex mutex;
  FootprintLog::Listener listener;
};

OpenLog& open_log() {
  static OpenLog log;
  return log;
}

void set_aspect(std::uint64_t& entry, std::string_view path, Aspect aspect) {
  const bool is_new = (std::exchange(entry, entry | bit_of(aspect)) & bit_of(aspect)) == 0;
  if (!is_new || aspect == Aspect::Overwritten || !open_log().is_open) return;
  const std::lock_guard lock(open_log().mutex);
  if (open_log().listener) open_log().listener(path, aspect);
}

void set_listener(FootprintLog::Listener listener) {
  const std::lock_guard lock(open_log().mutex);
  open_log().is_open = listener != nullptr;
  open_log().listener = std::move(listener);
}

}  // namespace

FootprintLog::FootprintLog(Listener listener) { set_listener(std::move(listener)); }
FootprintLog::~FootprintLog() { set_listener(nullptr); }
bool FootprintLog::is_open() { return open_log().is_open; }

std::uint64_t& Footprint::entry_of(std::string_view path) {
  const std::uint64_t key = key_of(path);
  const auto entry = std::ranges::lower_bound(entries_, key);
  return entry != entries_.end() && (*entry & ~kAspects) == key ? *entry : *entries_.insert(entry, key);
}

void Footprint::add(std::string_view path, Aspect aspect) {
  std::uint64_t& entry = entry_of(path);
  if ((entry & bit_of(Aspect::Overwritten)) == 0) set_aspect(entry, path, aspect);
  if (aspect != Aspect::Content) return;
  const SettingsFormat format = settings_format_of(path);
  if (format != SettingsFormat::None && (format != SettingsFormat::Json || settings_files_.size() < kMostJsonSettings))
    settings_files_.emplace(path);
}

std::set<std::string> Footprint::take_settings_files() { return std::exchange(settings_files_, {}); }

void Footprint::add_late(std::string_view path, Aspect aspect) { set_aspect(entry_of(path), path, aspect); }

bool Footprint::has(std::string_view path, Aspect aspect) const {
  const std::uint64_t key = key_of(path);
  const auto entry = std::ranges::lower_bound(entries_, key);
  return entry != entries_.end() && (*entry & ~kAspects) == key && (*entry & bit_of(aspect)) != 0;
}

void Footprint::add_listing_from(std::string start) { listed_starts_.insert(std::move(start)); }

bool Footprint::lists(std::string_view path) const {
  return has(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)), Aspect::Listing) ||
         std::ranges::any_of(listed_starts_, [&](const std::string& start) { return path.starts_with(start); });
}

void Footprint::merge(const Footprint& other) {
  listed_starts_.insert(other.listed_starts_.begin(), other.listed_starts_.end());
  std::vector<std::uint64_t> both(entries_.size() + other.entries_.size());
  std::merge(entries_.begin(), entries_.end(), other.entries_.begin(), other.entries_.end(), both.begin());
  entries_.clear();
  for (const std::uint64_t entry : both) {
    if (entries_.empty() || (entries_.back() & ~kAspects) != (entry & ~kAspects)) entries_.push_back(entry);
    entries_.back() |= entry;
  }
}

}  // namespace rerunproof
