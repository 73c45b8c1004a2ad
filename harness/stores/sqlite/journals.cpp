#include "stores/sqlite/journals.h"

#include <bit>

namespace rerunproof::sqlite {
namespace {

constexpr std::uint64_t kSmallestSector = 512;
constexpr std::uint32_t kAllRecords = 0xffffffff;  // With synchronous off: as many as the file holds.
constexpr std::uint64_t kLockByte = 0x40000000;
constexpr std::size_t kChecksumStride = 200;

constexpr std::uint32_t kWalMagic = 0x377f0682;  // The lowest bit is set if checksums read big-endian words.
constexpr std::uint32_t kWalVersion = 3007000;
constexpr std::uint64_t kWalHeaderSize = 32;
constexpr std::uint64_t kFrameHeaderSize = 24;

}  // namespace

std::uint32_t big_endian(std::string_view bytes, std::size_t offset) {
  std::uint32_t number = 0;
  for (const char byte : bytes.substr(offset, 4)) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

bool is_page_size(std::uint32_t size) { return size >= 512 && size <= 65536 && std::has_single_bit(size); }

void Overlay::put(std::uint64_t index, const Page& page) {
  pages[index] = page;
  changed.insert(index);
}

void Overlay::reset() {
  for (const auto& [index, page] : pages) changed.insert(index);
  pages.clear();
  page_count.reset();
}

void RollbackJournal::touch(const Touched& touched) {
  if (touched.empty() || touched.begin >= cursor_) return;
  overlay_.reset();
  cursor_ = 0;
  records_left_ = 0;
}

Overlay& RollbackJournal::refresh(const LiveFile& file) {
  touch({file.size(), UINT64_MAX});
  overlay_.is_unsure = false;
  while (!overlay_.is_unsure && (records_left_ > 0 ? read_record(file) : read_header(file))) {
  }
  return overlay_;
}

// A journal has one segment, and one more for each time that the cache spilled. A header gets its magic number and
// its count only once the segment's records are synced.
bool RollbackJournal::read_header(const LiveFile& file) {
  const bool is_first = cursor_ == 0;
  const std::uint64_t start = is_first ? 0 : (cursor_ + sector_size_ - 1) / sector_size_ * sector_size_;
  const std::string header = file.read(start, kSmallestSector);
  if (!header.starts_with(kJournalMagic)) return false;
  if (is_first && header.size() == kSmallestSector) {
    sector_size_ = big_endian(header, 20);
    overlay_.page_size = big_endian(header, 24);
  }
  const bool is_usual = header.size() == kSmallestSector && is_page_size(overlay_.page_size) &&
                        is_page_size(static_cast<std::uint32_t>(sector_size_)) &&
                        (is_first || (start + sector_size_ <= file.size() && big_endian(header, 8) != kAllRecords));
  if (!is_usual) {
    overlay_.is_unsure = true;
    return false;
  }
  records_left_ = big_endian(header, 8);
  nonce_ = big_endian(header, 12);
  if (is_first) overlay_.page_count = big_endian(header, 16);
  // The rest of a large first sector is padding, which may be written later.
  cursor_ = start + sector_size_;
  return cursor_ <= file.size();
}

bool RollbackJournal::read_record(const LiveFile& file) {
  const std::size_t size = overlay_.page_size;
  const std::string record = file.read(cursor_, 4 + size + 4);
  if (record.size() < 4 + size + 4) return false;
  const std::uint32_t number = big_endian(record, 0);
  if (number == 0 || number == kLockByte / size + 1) return false;
  if (number <= overlay_.page_count) {
    const std::string_view page = std::string_view(record).substr(4, size);
    std::uint32_t checksum = nonce_;
    for (std::size_t back = kChecksumStride; back < size; back += kChecksumStride)
      checksum += static_cast<unsigned char>(page[size - back]);
    if (checksum != big_endian(record, 4 + size)) return false;
    overlay_.put(number - 1, {block_hash(number - 1, page), cursor_ + 4});
  }
  cursor_ += record.size();
  --records_left_;
  return true;
}

void WriteAheadLog::touch(const Touched& touched) {
  if (touched.empty() || touched.begin >= cursor()) return;
  if (touched.begin >= committed_end_) {
    // A transaction that spills a page twice overwrites its own frame.
    pending_.resize((touched.begin - committed_end_) / (kFrameHeaderSize + overlay_.page_size));
    return;
  }
  overlay_.reset();
  pending_.clear();
  committed_end_ = 0;
}

Overlay& WriteAheadLog::refresh(const LiveFile& file) {
  touch({file.size(), UINT64_MAX});
  overlay_.is_unsure = false;
  if (committed_end_ == 0 && !read_header(file)) return overlay_;
  while (read_frame(file)) {
  }
  return overlay_;
}

std::uint64_t WriteAheadLog::cursor() const {
  return committed_end_ + pending_.size() * (kFrameHeaderSize + overlay_.page_size);
}

WriteAheadLog::Checksum WriteAheadLog::extend(Checksum checksum, std::string_view bytes) const {
  const bool is_big_endian = (big_endian(header_, 0) & 1U) != 0;
  const auto word = [&](std::size_t offset) {
    const std::uint32_t number = big_endian(bytes, offset);
    return is_big_endian ? number : __builtin_bswap32(number);
  };
  for (std::size_t offset = 0; offset < bytes.size(); offset += 8) {
    checksum[0] += word(offset) + checksum[1];
    checksum[1] += word(offset + 4) + checksum[0];
  }
  return checksum;
}

bool WriteAheadLog::read_header(const LiveFile& file) {
  header_ = file.read(0, kWalHeaderSize);
  if (header_.size() < kWalHeaderSize) return false;
  overlay_.page_size = big_endian(header_, 8);
  committed_checksum_ = extend({}, header_.substr(0, 24));
  overlay_.is_unsure = (big_endian(header_, 0) & ~1U) != kWalMagic || big_endian(header_, 4) != kWalVersion ||
                       !is_page_size(overlay_.page_size) ||
                       committed_checksum_ != Checksum{big_endian(header_, 24), big_endian(header_, 28)};
  if (!overlay_.is_unsure) committed_end_ = kWalHeaderSize;
  return !overlay_.is_unsure;
}

bool WriteAheadLog::read_frame(const LiveFile& file) {
  const std::uint64_t start = cursor();
  const std::string bytes = file.read(start, kFrameHeaderSize + overlay_.page_size);
  const std::string_view frame = bytes;
  if (frame.size() < kFrameHeaderSize + overlay_.page_size) return false;
  const std::uint32_t number = big_endian(frame, 0);
  if (number == 0 || frame.substr(8, 8) != std::string_view(header_).substr(16, 8)) return false;  // The salts.
  const std::string_view page = frame.substr(kFrameHeaderSize);
  const Checksum previous = pending_.empty() ? committed_checksum_ : pending_.back().checksum;
  const Checksum checksum = extend(extend(previous, frame.substr(0, 8)), page);
  if (checksum != Checksum{big_endian(frame, 16), big_endian(frame, 20)}) return false;

  pending_.push_back({number - 1, {block_hash(number - 1, page), start + kFrameHeaderSize}, checksum});
  if (const std::uint32_t size_after_commit = big_endian(frame, 4); size_after_commit != 0) {
    for (const Frame& committed : pending_) overlay_.put(committed.index, committed.page);
    overlay_.page_count = size_after_commit;
    committed_end_ = cursor();
    committed_checksum_ = checksum;
    pending_.clear();
  }
  return true;
}

}  // namespace rerunproof::sqlite
