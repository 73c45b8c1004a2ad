#include "stores/formats/text_input.h"

#include <archive.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "stores/store.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

constexpr std::size_t kBufferSize = 1U << 16U;
constexpr std::uint64_t kLargestRecord = 64U << 20U;
constexpr std::string_view kBom = "\xef\xbb\xbf";

std::string error_of(archive* source) {
  const char* message = archive_error_string(source);
  return message == nullptr ? "the compressed data is damaged or cut short" : message;
}

}  // namespace

std::string without_compression(const std::string& name) {
  for (const std::string_view suffix : {".gz", ".zst", ".bz2", ".xz", ".lz4"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

TextInput::TextInput(const std::filesystem::path& file, std::string shown)
    : shown_(std::move(shown)), archive_(archive_read_new(), archive_read_free), buffer_(kBufferSize) {
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
        archive_read_support_filter_xz, archive_read_support_filter_lz4, archive_read_support_format_raw,
        archive_read_support_format_empty})
    support(archive_.get());
  if (archive_read_open_filename(archive_.get(), file.c_str(), kBufferSize) != ARCHIVE_OK)
    fail(error_of(archive_.get()));
  if (without_compression(file.string()) != file.string() &&
      archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE)
    fail("the compressed data is damaged or cut short");
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) archive_.reset();
  if (archive_ && status != ARCHIVE_OK) fail(error_of(archive_.get()));

  sgetc();
  const std::string_view start(gptr(), static_cast<std::size_t>(egptr() - gptr()));
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || start.substr(0, 2).find('\0') < 2)
    fail("it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (start.starts_with(kBom)) gbump(kBom.size());
}

TextInput::int_type TextInput::underflow() {
  if (!archive_) return traits_type::eof();
  throw_if_cancelled();
  earlier_lines_ += static_cast<std::uint64_t>(std::count(eback(), egptr(), '\n'));
  if (egptr() != eback()) last_byte_ = egptr()[-1];
  setg(buffer_.data(), buffer_.data(), buffer_.data());
  const la_ssize_t got = archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
  if (got < 0) fail(error_of(archive_.get()));
  if (got == 0) {
    archive_.reset();
    return traits_type::eof();
  }
  since_record_ += static_cast<std::uint64_t>(got);
  if (since_record_ > kLargestRecord) throw Doubt(fmt::format("{}: a row is larger than the limit of 64 MiB", shown_));
  setg(buffer_.data(), buffer_.data(), buffer_.data() + got);
  return traits_type::to_int_type(buffer_[0]);
}

int TextInput::skip_blanks() {
  while (sgetc() != traits_type::eof() && std::isspace(sgetc()) != 0) sbumpc();
  return sgetc();
}

bool TextInput::read_line(std::string& line) {
  line.clear();
  while (sgetc() != traits_type::eof()) {
    char* const end = std::find_if(gptr(), egptr(), [](char byte) { return byte == '\n' || byte == '\r'; });
    const bool is_whole = end != egptr();
    line.append(gptr(), is_whole ? end + 1 : end);
    setg(eback(), is_whole ? end + 1 : end, egptr());
    if (is_whole) break;
  }
  return !line.empty();
}

void TextInput::fail(const std::string& cause) const {
  const auto breaks = earlier_lines_ + static_cast<std::uint64_t>(std::count(eback(), gptr(), '\n'));
  const char last = gptr() == eback() ? last_byte_ : gptr()[-1];
  throw Unreadable(fmt::format("{}:{}: {}", shown_, last == '\n' ? breaks : breaks + 1, cause));
}

}  // namespace rerunproof
