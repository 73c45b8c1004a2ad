#include "sandbox/routes/network.h"

#include <algorithm>

#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {

std::string Destination::spelling(const std::string& host) const {
  return kind == Kind::Socket ? host : host_and_port(host, std::to_string(port));
}

std::vector<std::string> Destination::spellings() const {
  std::vector<std::string> all;
  for (const std::string& host : hosts) all.push_back(spelling(host));
  return all;
}

bool Destination::matches(std::string_view pattern) const {
  return std::ranges::any_of(hosts, [&](const std::string& host) { return matches_wildcard(pattern, spelling(host)); });
}

std::string Destination::place() const { return kind == Kind::Local ? spelling("localhost") : text(); }

}  // namespace rerunproof
