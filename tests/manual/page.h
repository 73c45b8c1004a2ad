#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/text.h"
#include "support/files.h"

namespace rerunproof::test {

// A stretch of a Markdown page: a fenced block, or the prose between two.
struct Block {
  bool is_fenced = false;
  std::string language;
  std::string text;
};

inline std::vector<Block> blocks_of(const std::filesystem::path& page) {
  std::vector<Block> blocks(1);
  for (const std::string& line : split(read_file(SOURCE_DIR / page), '\n')) {
    if (const std::string bare(trim(line)); bare.starts_with("```")) {
      blocks.push_back({!blocks.back().is_fenced, bare.substr(3), ""});
    } else {
      blocks.back().text += line + '\n';
    }
  }
  return blocks;
}

}  // namespace rerunproof::test
