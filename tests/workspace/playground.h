#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "sandbox/workspace/folder.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {

// Under root, takes the rights of `nobody` until the end of the scope, so that modes are enforced.
class OrdinaryUser {
 public:
  OrdinaryUser() : dropped_(::geteuid() == 0 && ::seteuid(65534) == 0) {}
  OrdinaryUser(const OrdinaryUser&) = delete;
  OrdinaryUser& operator=(const OrdinaryUser&) = delete;
  ~OrdinaryUser() { EXPECT_TRUE(!dropped_ || ::seteuid(0) == 0); }

 private:
  bool dropped_;
};

// A scratch Folder of an ordinary user.
struct Playground {
  OrdinaryUser user;
  Scratch scratch;
  std::shared_ptr<BlockStore> store = open_block_store(scratch / "blocks");
  Folder folder{store, scratch / "folder"};

  std::string at(const std::string& name) const { return folder.root() / name; }
  std::string content(const Tree& tree, const std::string& name) const { return read_content(*store, tree.at(name)); }

  // Writes in place, making the file if it is missing.
  bool put(const std::string& name, const std::string& bytes, std::uint64_t offset = 0) const {
    const Descriptor file(::open(at(name).c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0644));
    return ::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) > 0;
  }

  struct stat status(const std::string& name) const {
    struct stat found {};
    EXPECT_EQ(::lstat(at(name).c_str(), &found), 0) << name;
    return found;
  }
};

}  // namespace rerunproof::test
