#pragma once

#include <string>
#include <string_view>
#include <vector>

// Which parts of a name are new on each run. Saved cases, baselines and configs hold what these functions gave.
namespace rerunproof {

// A path with * for each piece that looks new on each run: a UUID, a process id, a time, a random suffix.
std::string steady_name(const std::string& path);

// A file's name with * for all but its extension. A random suffix is no extension, even if it has only letters.
std::string any_name_like(std::string_view name);

// The words of a name, less its numbers, dates and hexadecimal ids. Any other random part is always among them, since
// it may look like a word in one run and not in the next.
std::vector<std::string> words_without_ids(std::string_view name);

}  // namespace rerunproof
