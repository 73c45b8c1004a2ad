#include "sandbox/process/execution.h"

#include <unistd.h>

#include <array>
#include <fstream>

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongestFirstLine = 256;  // The kernel's limit.
constexpr std::string_view kPreloadVariable = "LD_PRELOAD=";

std::vector<Redirection::Word> list_at(const Stop& stop, int argument) {
  std::vector<Redirection::Word> words;
  for (std::uint64_t address = stop.argument(argument);; address += sizeof address) {
    const std::uint64_t word = stop.tracee.read<std::uint64_t>(address).value_or(0);
    if (word == 0) return words;
    words.emplace_back(word);
  }
}

}  // namespace

std::vector<std::string> interpreter_of(const std::string& location) {
  std::array<char, kLongestFirstLine + 1> start = {};
  if (::access(location.c_str(), X_OK) == 0) std::ifstream(location).read(start.data(), kLongestFirstLine);
  const std::string_view text = start.data();
  if (!text.starts_with("#!")) return {};
  std::string_view line = text.substr(2, text.find('\n') - 2);
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  const std::size_t end = std::min(line.size(), line.find_first_of(" \t"));
  std::vector<std::string> words = {std::string(line.substr(0, end)), std::string(trim(line.substr(end)))};
  std::erase(words, "");
  return words;
}

void start_interpreter(const Stop& stop, std::vector<std::string> interpreter, const std::string& location,
                       Intent& intent) {
  const int path = stop.call.target.path;
  std::vector<Redirection::Word> words = list_at(stop, path + 1);
  if (words.empty()) words.emplace_back();
  words.front() = stop.argument(path);
  words.insert(words.begin(), interpreter.begin(), interpreter.end());
  intent.redirection.bytes[path] = location.empty() ? interpreter.front() : location;
  intent.redirection.lists[path + 1] = std::move(words);
}

void keep_preload(const Stop& stop, const Preload& preload, Intent& intent) {
  const int argument = stop.call.target.path + 2;
  std::vector<Redirection::Word> variables = list_at(stop, argument);
  std::map<std::string, std::string> missing = preload.variables;
  missing["LD_PRELOAD"] = preload.library;
  bool changed = false;
  for (Redirection::Word& variable : variables) {
    const std::string text = stop.tracee.read_path(std::get<std::uint64_t>(variable)).value_or("");
    std::erase_if(missing, [&](const auto& entry) { return text.starts_with(entry.first + "="); });
    if (!text.starts_with(kPreloadVariable) || text.find(preload.library) != std::string::npos) continue;
    variable = text + ":" + preload.library;
    changed = true;
  }
  for (const auto& [name, value] : missing) variables.emplace_back(name + "=" + value);
  if (changed || !missing.empty()) intent.redirection.lists[argument] = std::move(variables);
}

}  // namespace rerunproof
