#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace rerunproof {

// A file that a run touched. Its path is relative to the workspace, and may lead out of it.
struct TouchedFile {
  std::string path;
  std::uint64_t size = 0;
  std::function<std::string()> content;
};

// By its name, or for JSON by its content, it can hardly be anything but records.
bool surely_holds_records(const TouchedFile& file);

bool is_named_like_settings(const std::string& path);

// As state.json and processed_files.txt are, in which a pipeline notes how far it has got.
bool is_named_like_progress(const std::string& path);

// Of the files that a run `read`, those that are its data and not its code or settings, the largest first. A file that
// names another one of them, or one of those `written`, is settings.
std::vector<std::string> data_among(std::vector<TouchedFile> read, const std::vector<std::string>& written);

}  // namespace rerunproof
