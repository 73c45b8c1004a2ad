#include "engine/exec/parquet_inputs.h"

#include <algorithm>
#include <filesystem>

#include "engine/exec/inputs.h"
#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/generate/manifest.h"
#include "stores/formats/parquet_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongestParquetText = 16U << 20U;

std::string without_digits(std::string text) {
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text;
}

// How surely a generated file stands for a sample's, by their names. 0 if it does not.
int likeness(const std::string& name, const std::string& batch, const std::string& other,
             const std::string& other_batch) {
  const std::string plain = replace_all(name, batch, "");
  const std::string other_plain = replace_all(other, other_batch, "");
  const auto last = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  if (plain == other_plain) return 4;
  if (last(name) == last(other)) return 3;
  if (without_digits(plain) == without_digits(other_plain)) return 2;
  const std::string extension = std::filesystem::path(name).extension();
  return !extension.empty() && other.ends_with(extension) ? 1 : 0;
}

}  // namespace

ParquetInputs::ParquetInputs(const Config& config, std::shared_ptr<BlockStore> store,
                             const std::map<std::string, Tree>& samples)
    : manifest_(config.manifest), store_(std::move(store)) {
  for (const BatchSpec& batch : config.batches) {
    if (batch.files || !samples.contains(batch.id)) continue;
    const auto add = [&](const std::string& path, const Tree& file) {
      if (file.kind() == Tree::Kind::File) samples_.push_back({batch.id, path_below(batch.input, path), file});
    };
    const Tree& input = samples.at(batch.id);
    input.kind() == Tree::Kind::Folder ? input.for_each_file(add) : add("", input);
  }
  std::ranges::reverse(samples_);
}

std::shared_ptr<const ParquetText> ParquetInputs::decoded(const std::string& content) const {
  if (!is_parquet(content)) return nullptr;
  return decoded_.get(digest_of(content), [&]() -> std::shared_ptr<const ParquetText> {
    try {
      return std::make_shared<ParquetText>(content, kLongestParquetText);
    } catch (const Doubt&) {
      return nullptr;  // A check that needs its records is then skipped, and says why.
    }
  });
}

std::optional<std::string> ParquetInputs::encoded(const std::string& like, const std::string& text) const {
  const std::shared_ptr<const ParquetText> pattern = decoded(like);
  if (text == pattern->text()) return like;
  return encoded_.get(DigestBuilder().add(like).add(text).finish(), [&] { return pattern->file_of(text); });
}

std::string ParquetInputs::as_text(std::string content) const {
  if (const std::shared_ptr<const ParquetText> parquet = decoded(content)) content = parquet->text();
  return content;
}

// The content of the sample's file that a generated one stands for, if that was given as text.
std::optional<std::string> ParquetInputs::pattern_for(const Batch& batch, const std::string& path) const {
  const auto likeness_to = [&](const Sample& sample) {
    return likeness(path_below(batch.input, path), batch.id, sample.name, sample.batch);
  };
  const auto best = std::ranges::max_element(samples_, {}, likeness_to);
  if (best == samples_.end() || likeness_to(*best) == 0) return std::nullopt;
  std::string content = read_content(*store_, best->file);
  return decoded(content) ? std::optional(std::move(content)) : std::nullopt;
}

std::optional<Files> ParquetInputs::as_delivered(const Batch& batch) const {
  Files files = batch.files;
  std::vector<records::Rewritten> rewritten;
  for (auto& [path, content] : files) {
    const bool may_be_rows = content.empty() || content.starts_with('{');
    const std::optional<std::string> pattern = may_be_rows ? pattern_for(batch, path) : std::nullopt;
    if (!pattern) continue;
    const std::optional<std::string> file = encoded(*pattern, content);
    if (!file) return std::nullopt;
    content = *file;
    rewritten.push_back({{path, *pattern}, {path, content}});
  }
  // The generator has put in names and row counts, but the sizes and digests are still the sample's.
  if (!rewritten.empty() && !manifest_.empty() && files.contains(manifest_))
    files[manifest_] = records::rewrite_manifest(files[manifest_], rewritten, batch.id, batch.id);
  return files;
}

std::optional<std::string> ParquetInputs::edited(const std::string& content, const Edit& edit) const {
  const std::shared_ptr<const ParquetText> parquet = decoded(content);
  if (!parquet) return edit(content);
  const std::optional<std::string> text = edit(parquet->text());
  return text ? encoded(content, *text) : std::nullopt;
}

}  // namespace rerunproof
