#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "stores/raw_view.h"

// Reads SQLite's two kinds of journal as its recovery does. Each goes on from where it stopped, unless a write has
// touched what it had read.
namespace rerunproof::sqlite {

inline constexpr std::string_view kJournalMagic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";

std::uint32_t big_endian(std::string_view bytes, std::size_t offset);
bool is_page_size(std::uint32_t size);

// What recovery would do to the database file. Pages count from 0.
struct Overlay {
  struct Page {
    Digest hash;
    std::uint64_t offset = 0;  // In the journal.
  };

  bool is_unsure = false;
  std::optional<std::uint32_t> page_count;  // The size it leaves; not set if it would do nothing.
  std::uint32_t page_size = 0;
  std::map<std::uint64_t, Page> pages;
  std::set<std::uint64_t> changed;  // Since the caller last cleared it.

  void put(std::uint64_t index, const Page& page);
  void reset();
};

class RollbackJournal {
 public:
  void touch(const Touched& touched);
  Overlay& refresh(const LiveFile& file);

 private:
  bool read_header(const LiveFile& file);
  bool read_record(const LiveFile& file);

  Overlay overlay_;
  std::uint64_t cursor_ = 0;
  std::uint64_t sector_size_ = 0;
  std::uint32_t nonce_ = 0;
  std::uint32_t records_left_ = 0;  // In this segment.
};

class WriteAheadLog {
 public:
  void touch(const Touched& touched);
  Overlay& refresh(const LiveFile& file);

 private:
  using Checksum = std::array<std::uint32_t, 2>;
  struct Frame {
    std::uint64_t index = 0;
    Overlay::Page page;
    Checksum checksum;
  };

  Checksum extend(Checksum checksum, std::string_view bytes) const;
  std::uint64_t cursor() const;
  bool read_header(const LiveFile& file);
  bool read_frame(const LiveFile& file);

  Overlay overlay_;
  std::string header_;
  std::uint64_t committed_end_ = 0;  // 0 until there is a valid header.
  Checksum committed_checksum_{};
  std::vector<Frame> pending_;  // Valid frames after the last commit.
};

}  // namespace rerunproof::sqlite
