#include "servers/http/beast/parser.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "model/error.h"

namespace rerunproof::http {
namespace {

namespace beast = boost::beast::http;

constexpr std::uint64_t kLargestBody = 2ULL << 30;
constexpr std::uint32_t kLargestHead = 60'000;

template <bool is_request>
Message head_of(const beast::parser<is_request, beast::string_body>& parser) {
  Message message{.keeps_alive = parser.keep_alive() && parser.get().version() > 10};
  if constexpr (is_request) {
    message.method = std::string(parser.get().method_string());
    message.target = std::string(parser.get().target());
  } else {
    message.status = static_cast<int>(parser.get().result_int());
    message.reason = std::string(parser.get().reason());
  }
  for (const auto& field : parser.get()) message.headers.emplace_back(field.name_string(), field.value());
  return message;
}

template <bool is_request>
std::optional<Message> parse(bool skips_body, std::string& bytes, const std::function<bool()>& read_more,
                             const std::function<void(const Message&)>& on_head) {
  beast::parser<is_request, beast::string_body> parser;
  parser.body_limit(kLargestBody);
  parser.header_limit(kLargestHead);
  parser.skip(skips_body);
  std::optional<Message> message;
  for (bool is_hungry = bytes.empty(); !parser.is_done();) {
    boost::beast::error_code error;
    if (is_hungry && !read_more()) {
      if (!message) return std::nullopt;
      parser.put_eof(error);
      if (error) return std::nullopt;
      break;
    }
    bytes.erase(0, parser.put(boost::asio::buffer(bytes), error));
    is_hungry = bytes.empty() || error == beast::error::need_more;
    if (error && error != beast::error::need_more) throw Doubt("an HTTP message cannot be read: " + error.message());
    if (!message && parser.is_header_done()) on_head(message.emplace(head_of(parser)));
  }
  if (message) message->body = std::move(parser.get().body());
  return message;
}

}  // namespace

std::optional<Message> parse_message(Expected expected, std::string& bytes, const std::function<bool()>& read_more,
                                     const std::function<void(const Message&)>& on_head) {
  if (expected == Expected::Request) return parse<true>(false, bytes, read_more, on_head);
  return parse<false>(expected == Expected::ReplyToHead, bytes, read_more, on_head);
}

}  // namespace rerunproof::http
