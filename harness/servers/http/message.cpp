#include "servers/http/message.h"

#include "model/text.h"
#include "model/urls.h"

namespace rerunproof::http {

std::string Message::header(std::string_view name) const {
  for (const auto& [own, value] : headers) {
    if (lower_case(own) == lower_case(name)) return value;
  }
  return {};
}

void Message::set(const std::string& name, std::string value) {
  erase(name);
  headers.emplace_back(name, std::move(value));
}

void Message::erase(std::string_view name) {
  std::erase_if(headers, [&](const auto& field) { return lower_case(field.first) == lower_case(name); });
}

Message make_reply(int status, std::string reason, std::string type, std::string body) {
  return {.status = status,
          .reason = std::move(reason),
          .headers = {{"Content-Type", std::move(type)}},
          .body = std::move(body)};
}

std::string without_ids(const Message& request) {
  constexpr std::size_t kLongestWord = 16;
  constexpr std::size_t kLongestPath = 200;
  std::vector<std::string> parts =
      split(request.target.substr(0, std::min(request.target.find('?'), kLongestPath)), '/');
  for (std::string& part : parts) {
    const bool is_a_word = part.size() <= kLongestWord && part.find_first_of("0123456789") == std::string::npos;
    part = is_a_word ? percent_encoded(part, "%:=,@") : "*";
  }
  return join(parts, "/");
}

}  // namespace rerunproof::http
