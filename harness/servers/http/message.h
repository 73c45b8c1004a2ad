#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rerunproof::http {

using Fields = std::vector<std::pair<std::string, std::string>>;

// A whole request or reply. Its body is free of any transfer coding.
struct Message {
  std::string method;  // Empty in a reply.
  std::string target;
  int status = 0;
  std::string reason;
  Fields headers;
  std::string body;
  bool keeps_alive = false;

  // The case of a header's name does not count. Empty if there is none.
  std::string header(std::string_view name) const;
  void set(const std::string& name, std::string value);
  void erase(std::string_view name);

  bool is_success() const { return status >= 200 && status < 300; }
};

Message make_reply(int status, std::string reason, std::string type, std::string body);

// Its path with a * for each part that may be an id or a key, as in /orders/*/lines.
std::string without_ids(const Message& request);

}  // namespace rerunproof::http
