#pragma once

#include <fmt/core.h>
#include <rapidcheck.h>

#include <string>
#include <vector>

// Generated shell scripts that do things to files, for a folder `project` with a folder `outside` beside it.
namespace rerunproof::test {

// Makes both folders' content, from inside `project`. Each holds links into the other.
inline constexpr const char* kPlantFiles = R"sh(for d in . ../outside; do
    mkdir -p $d/full/deep/er/and/yet/more $d/empty
    for f in a b full/c full/deep/er/and/yet/more/d; do echo "$f" > $d/$f; done
  done
  ln -s ../outside/full away; ln -s "$(cd ../outside; pwd)/a" far; ln -s ../outside/none dangling
  ln -s ../project/full ../outside/back; ln -s b ../outside/near)sh";

// Prints all that a reader can tell of both folders, from inside `project`.
inline constexpr const char* kDescribeFiles =
    "find . ../outside -path ./rerunproof-out -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort";

inline rc::Gen<std::string> any_path() {
  return rc::gen::apply([](const std::string& place, const std::string& name) { return place + name; },
                        rc::gen::element<std::string>("", "../outside/", "../outside/", "$OUTSIDE/", "$PWD/", "away/",
                                                      "away/../", "../outside/back/", "../outside/full/"),
                        rc::gen::element<std::string>("a", "b", "c", "new", "new/file", "full", "full/c", "empty",
                                                      "empty/", "deep", "far", "near", "dangling"));
}

inline rc::Gen<std::string> any_file_command() {
  const auto command = rc::gen::element<std::string>(
      "echo new > {0}", "echo more >> {0}", "rm {0}", "rm -r {0}", "rmdir {0}", "mkdir {0}", "mkdir -p {0}/sub",
      "mv {0} {1}", "mv -T {0} {1}", "cp -a {0} {1}", "ln -s {0} {1}", "ln -sfn {0} {1}", "ln {0} {1}", "chmod 750 {0}",
      "touch {0}", "truncate -s 1 {0}", "sed -i s/a/z/ {0}", "cat {0}", "ls {0}", "realpath {0}",
      "(cd {0} && : > made && /bin/pwd && ls ..)");
  return rc::gen::apply(
      [](const std::string& form, const std::string& one, const std::string& other) {
        return "{ " + fmt::format(fmt::runtime(form), one, other) + "; } 2>/dev/null; echo $?\n";
      },
      command, any_path(), any_path());
}

inline std::string file_script(std::uint64_t seed, std::size_t commands) {
  std::string script = "OUTSIDE=$(cd ../outside; pwd)\n";
  const auto lines = rc::gen::container<std::vector<std::string>>(commands, any_file_command());
  for (const std::string& line : lines(rc::Random(seed), rc::kNominalSize).value()) script += line;
  return script;
}

}  // namespace rerunproof::test
