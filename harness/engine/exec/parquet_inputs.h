#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/scenario.h"
#include "sandbox/workspace/folder.h"
#include "support/memo.h"

namespace rerunproof {

class ParquetText;

// Generators, damage and saved cases know only text. So they get a Parquet input as JSON Lines, and what they make of
// it becomes Parquet again before a pipeline sees it. Safe to share between threads.
class ParquetInputs {
 public:
  // `samples` are by batch id.
  ParquetInputs(const Config& config, std::shared_ptr<BlockStore> store, const std::map<std::string, Tree>& samples);

  // Any other file stays as it is, and so does one that is too large or cannot be read here.
  std::string as_text(std::string content) const;

  // A batch's own files as the pipeline gets them, with a manifest that is true of them. Nothing if a value does not
  // fit its column's type.
  std::optional<Files> as_delivered(const Batch& batch) const;

  // Any file, with its text changed. Nothing if `edit` gives nothing, or a value that does not fit.
  using Edit = std::function<std::optional<std::string>(std::string_view)>;
  std::optional<std::string> edited(const std::string& content, const Edit& edit) const;

 private:
  struct Sample {
    std::string batch;
    std::string name;  // With its input's.
    Tree file;
  };

  std::shared_ptr<const ParquetText> decoded(const std::string& content) const;
  std::optional<std::string> encoded(const std::string& like, const std::string& text) const;
  std::optional<std::string> pattern_for(const Batch& batch, const std::string& path) const;

  std::string manifest_;
  std::shared_ptr<BlockStore> store_;
  std::vector<Sample> samples_;  // Every file of every input, the newest first.
  mutable Memo<std::shared_ptr<const ParquetText>> decoded_;
  mutable Memo<std::optional<std::string>> encoded_;
};

}  // namespace rerunproof
