#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "compare/fingerprint.h"

namespace rerunproof {

// What the data files of one target were found to hold, so that a state costs only the files that are new in it.
// A key stands for a file's name and bytes. For one thread at a time.
class PartCache {
 public:
  using Names = std::vector<std::string>;

  // Both call `read` only if they have to, and remember no exception.
  const Names& columns(const Digest& key, const std::function<Names()>& read);
  void add_rows(const Digest& key, Fingerprinter& rows, const std::function<void(RowSink&)>& read);

 private:
  struct Part {
    std::optional<Names> columns;
    std::optional<Fingerprinter> rows;
  };
  struct Hash {
    std::size_t operator()(const Digest& digest) const noexcept { return digest.low; }
  };

  Part& part_of(const Digest& key);

  std::unordered_map<Digest, Part, Hash> parts_;
  std::size_t bytes_ = 0;  // An estimate.
};

}  // namespace rerunproof
