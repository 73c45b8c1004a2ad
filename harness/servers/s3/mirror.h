#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "model/operation.h"

namespace rerunproof::s3 {

// An object's bucket and key. With no key, the bucket itself, which so sorts before its objects.
using ObjectName = std::pair<std::string, std::string>;
using Headers = std::map<std::string, std::string>;

// Differs between any two contents of an object.
struct Version {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // In nanoseconds since the epoch.
  Headers headers;

  bool operator==(const Version&) const = default;
};

// The buckets as files of the scenario, so that they are saved, restored, recorded and read as any files are.
// An object is the file BUCKET/KEY under kBucketsFolder. What a file cannot hold lies beside the buckets: an object's
// headers, and the existence of a key that ends in a slash. For one thread at a time.
class Mirror {
 public:
  // The scenario's files lie under `root`, each at its absolute path. `on_change` is told each path that has changed.
  Mirror(const std::filesystem::path& root, std::function<void(const Operation&)> on_change);

  std::map<ObjectName, Version> list() const;
  std::string read(const ObjectName& name) const;

  // Throws Doubt for a key that cannot be a path.
  void put(const ObjectName& name, const std::string& content, const Version& version);
  void remove(const ObjectName& name);

 private:
  void write(const std::string& below, const std::string& content, std::int64_t modified);
  void erase(const std::string& below);
  void report(Effect effect, const std::filesystem::path& changed) const;

  std::filesystem::path folder_;
  std::function<void(const Operation&)> on_change_;
};

}  // namespace rerunproof::s3
