#pragma once

#include <string>
#include <vector>

namespace rerunproof {

// The two folders under Sandbox::root.
inline constexpr const char* kMirrorFolder = "files";  // The scenario's own files, each under its absolute path.
inline constexpr const char* kTakenFolder = "taken";   // An empty mark for each real entry that the mirror took over.

// Where a pipeline runs, and what it is kept from. It sees every file at its real path, but changes only the mirror:
// a real file is copied there when the pipeline first changes it. All paths are absolute, with links resolved.
struct Sandbox {
  std::string folder;  // The user's folder, and the pipeline's working folder.
  std::string root;

  // As under `folder`, /tmp and /dev/shm, no real file shows under these.
  std::vector<std::string> replaced;
  // Folders under /tmp or /dev/shm in which real files show after all.
  std::vector<std::string> visible;
  // Read and written for real.
  std::vector<std::string> passthrough;
  // The same for everything that is not replaced.
  bool outside_is_real = false;

  // False: the supervisor redirects each path that the pipeline names. True: a mount namespace puts the mirror of
  // `folder`, /tmp and /dev/shm in their places, which is quicker, and the run throws NeedsRedirection if that is
  // not enough.
  bool mounted = false;

  // Where the harness finds the scenario's own copy of a path.
  std::string mirror_of(const std::string& path) const { return root + "/" + kMirrorFolder + path; }
};

// A mounted run was about to change a real file, or met the edge of a mount; or any run was about to lock a real file.
// It was ended first.
struct NeedsRedirection {
  std::string locked;  // That file, for Launch::locked.
};

// Makes the folders that every launch expects under `root`.
void prepare_root(const Sandbox& sandbox);

// Whether this user can have a mount namespace, and mounts can show all that the sandbox replaces.
// RERUNPROOF_NO_NAMESPACE=1 makes the answer no.
bool can_be_mounted(const Sandbox& sandbox);
bool mount_namespaces_work();

// /tmp and /dev/shm with symbolic links resolved.
const std::string& system_tmp();
const std::string& system_shm();

}  // namespace rerunproof
