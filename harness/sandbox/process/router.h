#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sandbox/process/device_guard.h"
#include "sandbox/process/intent.h"
#include "sandbox/process/locator.h"
#include "support/files.h"

namespace rerunproof {

// What a call needs of a place.
enum class Use {
  Look,
  Write,     // A file's content. The file is there.
  Annotate,  // Its mode, times, owner, attributes or number of names.
  Make,      // A name that must be new.
  Replace,   // A name that may be new.
  Unlink,
  RemoveFolder,
  Move,  // It, and everything below it.
};

// Makes each call reach the entry that the overlay shows, and keeps every change from the real files.
class Router {
 public:
  Router(const Sandbox& sandbox, Overlay& overlay, DeviceGuard& devices)
      : sandbox_(sandbox), overlay_(overlay), devices_(devices) {}

  // Readies the place for that use, or refuses the call as the kernel would. Throws NeedsRedirection.
  void claim(Place& place, Use use, Intent& intent);

  // Points the call's arguments at the place.
  static void redirect(const Stop& stop, const FileArguments& file, const Place& place, Intent& intent);
  // The same for a socket's address, whose length is the next argument.
  void redirect_address(int argument, const Place& place, Intent& intent);

  // The mirror is one file system, where the real places may be two.
  bool crosses_file_systems(const Place& from, const Place& to) const;

  // These calls would give away the mirror, or show only one layer.
  Intent working_folder(const Stop& stop) const;
  void read_link(const Stop& stop, const Place& link, Intent& intent) const;
  Intent list(const Stop& stop, const Place& folder);

 private:
  int refusal_of(const Place& place, Use use) const;
  int write_refusal(const std::string& path) const;

  const Sandbox& sandbox_;
  Overlay& overlay_;
  DeviceGuard& devices_;
  std::map<std::string, Descriptor> socket_folders_;
  // What is left of each listing under way, last name first, by the position that its descriptor was given.
  std::map<std::uint64_t, std::vector<ListedName>> listings_;
};

}  // namespace rerunproof
