#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/config.h"

namespace rerunproof {

// A config that `init` is working out. Of `config`, only what `init` can find is written.
struct Draft {
  Config config;
  // By top-level key: what was found and needs a person's eye, written as comments above that key.
  std::map<std::string, std::vector<std::string>> notes;
  // What the pipeline was seen to do and what will not be tested, as a label and a text for each line.
  std::vector<std::pair<std::string, std::string>> account;
};

// One command that runs both. Either may be unset.
Command one_after_another(const Command& first, const Command& second);

// The text of a rerunproof.yaml, with an explanation above each key and an example of each useful one that is unset.
std::string yaml_of(const Draft& draft);

// What that text reads as.
Config config_of(const Draft& draft);

std::vector<std::string> promise_lines(const Promises& promises);

// A scalar that reads back as `text` anywhere in a YAML file, quoted only if it must be.
std::string yaml_scalar(const std::string& text);

}  // namespace rerunproof
