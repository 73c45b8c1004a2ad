#include "stores/files/placement.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "model/random_names.h"
#include "model/text.h"
#include "stores/files/selection.h"
#include "stores/formats/text_input.h"

namespace rerunproof {
namespace {

constexpr std::size_t kPatternsNamed = 4;
constexpr std::size_t kMostKnownPatterns = 50'000;

using RowsByPattern = std::map<std::string, Digest>;

std::string without_format(std::string name) {
  name = without_compression(name);
  if (format_by_name(name) != FileFormat::Unknown) name.erase(name.rfind('.'));
  for (const std::string_view codec : {".snappy", ".zstd", ".gz", ".gzip", ".lz4", ".brotli"}) {
    if (name.ends_with(codec)) name.resize(name.size() - codec.size());
  }
  return name;
}

// north/orders*late*, for north/2026/day=1/orders-late-0007.csv.
std::string pattern_of(const std::string& path, std::size_t most_words) {
  std::vector<std::string> patterns;
  const std::vector<std::string> names = split(without_format(path), '/');
  for (const std::string& name : names) {
    const bool is_folder = &name != &names.back();
    std::vector<std::string> words = words_without_ids(name);
    if (is_folder && (words.empty() || name.find('=') != std::string::npos)) continue;
    words.resize(std::min(words.size(), most_words));
    patterns.push_back(join(words, "*") + (is_folder ? "" : "*"));
  }
  return join(patterns, "/");
}

// By the first word and by all words. Every state of a folder has much the same names.
const std::pair<std::string, std::string>& patterns_of(const std::string& path) {
  thread_local std::unordered_map<std::string, std::pair<std::string, std::string>> known;
  if (const auto found = known.find(path); found != known.end()) return found->second;
  if (known.size() == kMostKnownPatterns) known.clear();
  return known[path] = {pattern_of(path, 1), pattern_of(path, path.size())};
}

Digest digest_of_placement(const RowsByPattern& placement) {
  DigestBuilder all;
  for (const auto& [pattern, rows] : placement) all.add(pattern).add(rows);
  return all.finish();
}

}  // namespace

// Where names have random words, the part by all words differs between clean runs and is not demanded, while the part
// by first words still is. There are always two parts, so that the number of files never counts.
std::vector<ShapePart> scan_with_placement(const std::vector<NamedRows>& files, const std::string& relation,
                                           Fingerprinter& rows) {
  RowsByPattern by_first_word;
  RowsByPattern by_all_words;
  for (const NamedRows& file : files) {
    const Digest before = rows.sum();
    file.scan(rows);
    Digest own = rows.sum();
    if (own == before) continue;
    own -= before;
    const auto& [first_word, all_words] = patterns_of(file.name);
    by_first_word[first_word] += own;
    by_all_words[all_words] += own;
  }
  if (by_all_words.empty()) return {};
  std::vector<std::string> named;
  for (const auto& [pattern, sum] : by_all_words) {
    if (named.size() <= kPatternsNamed) named.push_back(named.size() < kPatternsNamed ? pattern : "others");
  }
  return {{relation, "division of rows among its files", digest_of_placement(by_first_word)},
          {relation, "layout with rows in " + join(named, ", "), digest_of_placement(by_all_words)}};
}

}  // namespace rerunproof
