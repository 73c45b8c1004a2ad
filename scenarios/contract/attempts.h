#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/contract.h"
#include "model/scenario.h"

// The harness as the contract's producer: it makes up records, and lays them out as attempts.
namespace rerunproof::contract {

// One version of one key. Its other values follow from these, so a key and version never has two sets of values.
struct Change {
  std::size_t dataset = 0;
  unsigned key = 0;
  std::int64_t second = 0;  // Of the version, from 2026-03-01T00:00:00Z. An integer version is one more.
  std::map<std::string, std::string> given;  // By column: JSON text that stands in for the value that would follow.
};

// With a salt of 0 the values are plain. Any other gives values of its own, with awkward ones among them.
using Salt = std::uint64_t;

// The data files of an attempt, with each dataset's records dealt into `parts` files. No manifest.
Files data_files(const Mapping& mapping, const std::vector<Change>& changes, Salt salt, unsigned parts = 1);

// The data files of the config's batch at this index.
Files sample_files(const Mapping& mapping, std::size_t index);

// The files, with a manifest that lists them all unless they have one already.
Files sealed(Files files);

}  // namespace rerunproof::contract
