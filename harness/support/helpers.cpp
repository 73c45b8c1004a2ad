#include "support/helpers.h"

#include <sys/auxv.h>

#include <filesystem>

namespace rerunproof {

// Where a launcher starts the program through the loader, /proc/self/exe names the loader.
std::string own_program() {
  static const std::string file =
      std::filesystem::weakly_canonical(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)));
  return file;
}

std::string program_folder() {
  const std::filesystem::path folder = std::filesystem::path(own_program()).parent_path();
  return folder.native().ends_with("/lib/rerunproof") ? folder.parent_path().parent_path() / "bin" : folder;
}

std::string helper_path(const std::string& name) {
  const std::filesystem::path folder = program_folder();
  // A test's program lies in another folder of the build.
  return std::filesystem::exists(folder / name) ? folder / name : folder.parent_path() / "bin" / name;
}

}  // namespace rerunproof
