#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "model/text.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {

// Where ci/install-stacks.sh puts DuckDB and deltalake.
inline std::filesystem::path stacks_prefix() {
  const auto setting = [](const char* name) {
    return std::filesystem::path(std::getenv(name) ? std::getenv(name) : "");
  };
  if (!setting("RERUNPROOF_STACKS").empty()) return setting("RERUNPROOF_STACKS");
  return (setting("XDG_CACHE_HOME").empty() ? setting("HOME") / ".cache" : setting("XDG_CACHE_HOME")) /
         "rerunproof/stacks";
}

// Points the harness at the installed libduckdb. False if there is none.
inline bool use_stacks() {
  const std::filesystem::path library = stacks_prefix() / "lib/libduckdb.so";
  return std::filesystem::exists(library) && ::setenv("RERUNPROOF_LIBDUCKDB", library.c_str(), 1) == 0;
}

// A shell script in which duckdb and python3 are the installed ones.
inline std::string with_stacks(const std::string& script) {
  return "PATH=" + shell_quote((stacks_prefix() / "bin").string()) + ":$PATH\n" + script;
}

// PyIceberg, pyarrow and boto3 have an environment of their own, since they do not install beside deltalake.
inline std::filesystem::path iceberg_prefix() { return stacks_prefix().string() + "-iceberg"; }

// A shell script in which python3 is that one.
inline std::string with_pyiceberg(const std::string& script) {
  return "export AWS_EC2_METADATA_DISABLED=true PATH=" + shell_quote((iceberg_prefix() / "bin").string()) + ":$PATH\n" +
         script;
}

inline bool use_pyiceberg() { return use_stacks() && std::filesystem::exists(iceberg_prefix() / "bin/python3"); }

// Points the harness at the installed MinIO. False if there is none.
inline bool use_minio() {
  const std::filesystem::path program = stacks_prefix() / "bin/minio";
  return std::filesystem::exists(program) && ::setenv("RERUNPROOF_MINIO", program.c_str(), 1) == 0 &&
         ::unsetenv("RERUNPROOF_WEED") == 0;
}

// The same for SeaweedFS.
inline bool use_seaweedfs() {
  const std::filesystem::path program = stacks_prefix().string() + "-seaweedfs/bin/weed";
  return std::filesystem::exists(program) && ::setenv("RERUNPROOF_WEED", program.c_str(), 1) == 0;
}

// Puts the programs of one of the other environments at the end of the PATH. False if it lacks this one.
inline bool use_programs_of(const std::string& name, const std::string& program) {
  const std::string folder = stacks_prefix().string() + "-" + name + "/bin";
  return std::filesystem::exists(folder + "/" + program) &&
         ::setenv("PATH", (std::getenv("PATH") + (":" + folder)).c_str(), 1) == 0;
}

// Node, with the clients pg, mysql2, mongodb and redis.
inline bool use_node() {
  return use_programs_of("node", "node") &&
         ::setenv("NODE_PATH", (stacks_prefix().string() + "-node/lib/node_modules").c_str(), 1) == 0;
}

}  // namespace rerunproof::test

#define NEEDS_STACKS() NEEDS_TOOL(::rerunproof::test::use_stacks(), "no DuckDB or deltalake; run ci/install-stacks.sh")
#define NEEDS_PYICEBERG() NEEDS_TOOL(::rerunproof::test::use_pyiceberg(), "no PyIceberg; run ci/install-stacks.sh")
#define NEEDS_NODE() NEEDS_TOOL(::rerunproof::test::use_node(), "no Node; run ci/install-stacks.sh")
#define NEEDS_MINIO() NEEDS_TOOL(::rerunproof::test::use_minio(), "no MinIO; run ci/install-stacks.sh")
