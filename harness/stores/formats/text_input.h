#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <streambuf>
#include <string>
#include <vector>

struct archive;

namespace rerunproof {

// A name without its suffix of compression, if it has one: part.csv for part.csv.gz.
std::string without_compression(const std::string& name);

// The text of a file, decompressed and without a BOM. Throws Unreadable if the compressed stream is torn.
class TextInput : public std::streambuf {
 public:
  TextInput(const std::filesystem::path& file, std::string shown);

  // Returns the next byte that is not white space, and leaves it unread.
  int skip_blanks();
  // Up to and including the next CR or LF. False at the end.
  bool read_line(std::string& line);
  // Call after each record: one that grows past the limit is refused.
  void end_record() { since_record_ = 0; }

  // Throws Unreadable, naming the line of the last byte read.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  int_type underflow() override;

  std::string shown_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::vector<char> buffer_;
  std::uint64_t earlier_lines_ = 0;
  std::uint64_t since_record_ = 0;
  char last_byte_ = 0;  // Of the previous buffer.
};

}  // namespace rerunproof
