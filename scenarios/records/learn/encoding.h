#pragma once

#include <string>
#include <string_view>

namespace rerunproof::records {

// How a file's text is stored. Text that is not UTF-16 stays as its bytes, whatever they mean.
struct Encoding {
  enum class Units { Bytes, Utf16LittleEndian, Utf16BigEndian };
  Units units = Units::Bytes;
  bool is_gzipped = false;
};

// The text, with a byte order mark in its UTF-8 form, and in `encoding` how it was stored. Throws UsageError with
// `name`.
std::string decoded(const std::string& name, std::string_view content, Encoding& encoding);
std::string encoded(std::string text, const Encoding& encoding);

}  // namespace rerunproof::records
