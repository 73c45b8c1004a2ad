#include "scenarios/records/learn/encoding.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <memory>
#include <stdexcept>

#include "scenarios/records/learn/formats.h"

namespace rerunproof::records {
namespace {
using boost::locale::conv::utf_to_utf;

constexpr std::size_t max_unpacked_mebibytes = 64;

std::string gunzipped(const std::string& name, std::string_view content) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_read_support_format_empty(reader.get());
  archive_entry* entry = nullptr;
  int status = archive_read_open_memory(reader.get(), content.data(), content.size());
  if (status == ARCHIVE_OK) status = archive_read_next_header(reader.get(), &entry);
  std::string text;
  std::array<char, 1 << 16> buffer{};
  la_ssize_t count = 0;
  while (status == ARCHIVE_OK && (count = archive_read_data(reader.get(), buffer.data(), buffer.size())) > 0) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
    if (text.size() > max_unpacked_mebibytes << 20U)
      refuse(name, 1,
             "it unpacks to more than " + std::to_string(max_unpacked_mebibytes) + " MiB; use a smaller sample");
  }
  if (status < ARCHIVE_OK || count < 0) refuse(name, 1, "the compressed data is damaged or cut short");
  return text;
}

std::string gzipped(std::string_view text) {
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_format_raw(writer.get());
  // The same records must give the same bytes.
  archive_write_set_options(writer.get(), "gzip:!timestamp");
  std::string content(text.size() + text.size() / 8 + 1024, '\0');
  std::size_t size = 0;
  if (archive_write_open_memory(writer.get(), content.data(), content.size(), &size) != ARCHIVE_OK ||
      archive_write_header(writer.get(), entry.get()) != ARCHIVE_OK ||
      archive_write_data(writer.get(), text.data(), text.size()) < 0 || archive_write_close(writer.get()) != ARCHIVE_OK)
    throw std::runtime_error("a generated batch could not be compressed");
  return content.substr(0, size);
}

}  // namespace

std::string decoded(const std::string& name, std::string_view content, Encoding& encoding) {
  encoding.is_gzipped = content.starts_with("\x1F\x8B");
  std::string bytes = encoding.is_gzipped ? gunzipped(name, content) : std::string(content);
  const bool is_big = bytes.starts_with("\xFE\xFF");
  if (!is_big && !bytes.starts_with("\xFF\xFE")) return bytes;
  encoding.units = is_big ? Encoding::Units::Utf16BigEndian : Encoding::Units::Utf16LittleEndian;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto first = static_cast<unsigned char>(bytes[at]), second = static_cast<unsigned char>(bytes[at + 1]);
    units += static_cast<char16_t>(is_big ? first << 8U | second : second << 8U | first);
  }
  std::string text = utf_to_utf<char>(units);
  if (utf_to_utf<char16_t>(text).size() * 2 != bytes.size()) refuse(name, 1, "not valid UTF-16");
  return text;
}

std::string encoded(std::string text, const Encoding& encoding) {
  if (encoding.units != Encoding::Units::Bytes) {
    const unsigned shift = encoding.units == Encoding::Units::Utf16BigEndian ? 8 : 0;
    const std::u16string units = utf_to_utf<char16_t>(text);
    text.clear();
    for (const char16_t unit : units)
      text += {static_cast<char>(unit >> shift), static_cast<char>(unit >> (8 - shift))};
  }
  return encoding.is_gzipped ? gzipped(text) : text;
}

}  // namespace rerunproof::records
