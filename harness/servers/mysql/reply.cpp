#include "servers/mysql/reply.h"

#include "servers/mysql/packets.h"

namespace rerunproof::mysql {
namespace {

// A row may start with the same byte, but is then longer.
bool is_eof(std::string_view payload) { return payload.starts_with('\xfe') && payload.size() < 9; }

}  // namespace

void Reply::take(std::string_view payload) {
  std::string_view fields = payload;
  const std::uint64_t first = take_number(fields, 1);
  status.reset();
  wants_file = false;
  if (first == 0xff) {
    error = take_number(fields, 2);
    has_ended = true;
  } else if (next_ == Form::OnePacket) {
    has_ended = true;
  } else if (next_ == Form::Preparation) {
    statement = take_number(fields, 4);
    lists_ = take_number(fields, 2) > 0 ? 1 : 0;
    lists_ += take_number(fields, 2) > 0 ? 1 : 0;
    has_ended = lists_ == 0;
    next_ = Form::Rows;
  } else if (next_ == Form::Rows) {
    // The rows of a cursor come only when they are fetched.
    if (is_eof(payload) && (--lists_ == 0 || (!statement && (status_of(payload) & kHasCursor) != 0)))
      end_result(payload);
  } else if (first == 0 || is_eof(payload)) {
    end_result(payload);
  } else if (first == 0xfb) {
    wants_file = true;
  } else {
    next_ = Form::Rows;
    lists_ = 2;
  }
}

void Reply::end_result(std::string_view payload) {
  status = status_of(payload);
  ++results;
  has_ended = (*status & kMoreResults) == 0;
  next_ = Form::Results;
}

}  // namespace rerunproof::mysql
