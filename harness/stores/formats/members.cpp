#include "stores/formats/members.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <optional>

#include "stores/raw_view.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMemberBlockSize = 1U << 16U;

// Each block but the last is full, so equal bytes give equal blocks.
template <typename NextBlock>
Digest digest_of_blocks(const NextBlock& next) {
  Digest all;
  for (std::string block = next(); !block.empty(); block = next()) {
    throw_if_cancelled();
    all = DigestBuilder().add(all).add(digest_of(block)).finish();
  }
  return all;
}

// An office program notes there when it saved the document.
bool holds_the_time_of_saving(const std::string& member) { return member == "docProps/core.xml"; }

std::optional<std::vector<FileMember>> unpacked(const std::filesystem::path& file) {
  const std::unique_ptr<archive, int (*)(archive*)> source(archive_read_new(), archive_read_free);
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
        archive_read_support_filter_xz, archive_read_support_filter_lz4, archive_read_support_format_zip_seekable,
        archive_read_support_format_tar, archive_read_support_format_7zip, archive_read_support_format_raw})
    support(source.get());
  if (archive_read_open_filename(source.get(), file.c_str(), kMemberBlockSize) != ARCHIVE_OK) return std::nullopt;
  std::vector<FileMember> members;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(source.get(), &entry)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN) return std::nullopt;
    const bool is_raw = archive_format(source.get()) == ARCHIVE_FORMAT_RAW;
    if (is_raw && archive_filter_code(source.get(), 0) == ARCHIVE_FILTER_NONE) return std::nullopt;
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const char* path = archive_entry_pathname(entry);
    // The library gives no name that the locale cannot spell.
    const std::string name = is_raw ? "" : path == nullptr ? "?" : path;
    la_ssize_t got = 0;
    const Digest content = digest_of_blocks([&] {
      std::string block(kMemberBlockSize, '\0');
      got = archive_read_data(source.get(), block.data(), block.size());
      return block.substr(0, got < 0 ? 0 : static_cast<std::size_t>(got));
    });
    if (got < 0) return std::nullopt;
    if (!holds_the_time_of_saving(name)) members.push_back({name, content});
  }
  // Any file that starts with enough zeros passes for an empty tar archive.
  return members.empty() ? std::nullopt : std::optional(members);
}

}  // namespace

std::vector<FileMember> members_of(const std::filesystem::path& file, const std::optional<Digest>& bytes) {
  if (std::optional<std::vector<FileMember>> members = unpacked(file)) return *std::move(members);
  if (bytes) return {{"", *bytes}};
  const LiveFile live(file);
  std::uint64_t blocks = 0;
  return {{"", digest_of_blocks([&] { return live.read(kMemberBlockSize * blocks++, kMemberBlockSize); })}};
}

}  // namespace rerunproof
