#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rerunproof {

// All but letters, digits, -._~ and what is in `kept` becomes %XX.
std::string percent_encoded(std::string_view text, std::string_view kept = {});
std::string percent_decoded(std::string_view text);

// With brackets around an IPv6 address.
std::string host_and_port(const std::string& host, const std::string& port);

// An http:// or https:// URL of a config's.
struct Url {
  std::string host;
  std::string port;  // Empty for the usual one.
  std::string path;

  // Each host:port that it stands for. Without a port that is both schemes', since a service answers at both.
  std::vector<std::string> addresses() const;
};

bool is_web_url(std::string_view text);
// Throws UsageError, which never quotes it.
Url parse_url(const std::string& text);

// The URL of a host or host:port, without the usual port.
std::string origin_of(bool uses_tls, std::string address);

// The requests to a URL under `side_effects` are lines of a file in the scenario's own /dev/shm.
inline constexpr std::string_view kWebhooksFolder = "/dev/shm/.rerunproof-webhooks";
std::string notice_file_of(const std::string& url);
// For the user's eyes: the URL for such a file, absolute or relative. Any other path stays as it is.
std::string as_webhook_url(const std::string& path);

}  // namespace rerunproof
