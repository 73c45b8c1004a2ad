#include "support/helpers.h"

#include <filesystem>

namespace rerunproof {

std::string helper_path(const std::string& name) {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  // A test's program lies in another folder of the build.
  return std::filesystem::exists(folder / name) ? folder / name : folder.parent_path() / "bin" / name;
}

}  // namespace rerunproof
