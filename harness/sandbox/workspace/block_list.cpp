#include "sandbox/workspace/block_list.h"

#include <algorithm>
#include <array>
#include <vector>

namespace rerunproof {

// A page may stand in for one of a higher level, whose only child it would be, in the first slot. So a small file is
// a single page.
struct BlockPage {
  int level = 0;
  Digest sum;
  std::vector<Block> blocks;                            // On level 0.
  std::vector<std::shared_ptr<const BlockPage>> pages;  // Above it.
};

namespace {

using Page = std::shared_ptr<const BlockPage>;
constexpr std::uint64_t slots = BlockList::page_blocks;

// How many blocks lie under one slot of a page.
std::uint64_t span_of(int level) { return std::uint64_t{1} << (6 * level); }
static_assert(slots == 1 << 6);

int level_of(const Page& page) { return page ? page->level : 0; }

const Page& child(const Page& page, int level, std::uint64_t slot) {
  static const Page none;
  if (!page) return none;
  if (page->level < level) return slot == 0 ? page : none;
  return slot < page->pages.size() ? page->pages[slot] : none;
}

Block block_at(const Page& leaf, std::uint64_t slot) {
  return leaf && slot < leaf->blocks.size() ? leaf->blocks[slot] : Block{};
}

Digest mixed(std::uint64_t index, const Block& block) {
  if (block.length == 0) return {};
  const std::array<std::uint64_t, 3> words{index, block.digest.high, block.digest.low};
  return digest_of({reinterpret_cast<const char*>(words.data()), sizeof words});
}

// Replaces the blocks from `first` up to `end`, copying only the pages that change.
struct Edit {
  std::uint64_t first;
  std::uint64_t end;
  std::function<Block(std::uint64_t index, const Block& old)> replacement;  // If empty, holes.

  Page apply(const Page& page, int level, std::uint64_t base) const {
    if (!page && !replacement) return page;
    const std::uint64_t span = span_of(level);
    std::shared_ptr<BlockPage> copy;
    const auto edited = [&]() -> BlockPage& {
      if (!copy) copy = copy_of(page, level);
      return *copy;
    };
    for (std::uint64_t slot = first > base ? (first - base) / span : 0; slot < slots; ++slot) {
      const std::uint64_t index = base + slot * span;
      if (index >= end) break;
      if (level == 0) {
        const Block old = block_at(page, slot);
        const Block block = replacement ? replacement(index, old) : Block{};
        if (block.digest != old.digest) put(edited(), index, block);
      } else {
        const Page& old = child(page, level, slot);
        if (const Page fresh = apply(old, level - 1, index); fresh != old) put(edited(), slot, fresh);
      }
    }
    if (!copy) return page;
    return copy->sum == Digest{} ? nullptr : copy;
  }

  static std::shared_ptr<BlockPage> copy_of(const Page& page, int level) {
    if (!page) return std::make_shared<BlockPage>(BlockPage{.level = level});
    if (page->level == level) return std::make_shared<BlockPage>(*page);
    return std::make_shared<BlockPage>(BlockPage{.level = level, .sum = page->sum, .pages = {page}});
  }

  static void put(BlockPage& leaf, std::uint64_t index, const Block& block) {
    const std::uint64_t slot = index % slots;
    if (leaf.blocks.size() <= slot) leaf.blocks.resize(slot + 1);
    leaf.sum -= mixed(index, leaf.blocks[slot]);
    leaf.sum += mixed(index, block);
    leaf.blocks[slot] = block;
  }

  static void put(BlockPage& parent, std::uint64_t slot, const Page& page) {
    if (parent.pages.size() <= slot) parent.pages.resize(slot + 1);
    if (parent.pages[slot]) parent.sum -= parent.pages[slot]->sum;
    if (page) parent.sum += page->sum;
    parent.pages[slot] = page;
  }
};

Digest sum_of(const Page& page) { return page ? page->sum : Digest{}; }

void visit_changes(const Page& from, const Page& to, std::uint64_t base, const BlockList::Visit& visit) {
  if (sum_of(from) == sum_of(to)) return;
  const int level = std::max(level_of(from), level_of(to));
  if (level == 0) {
    const std::size_t used = std::max(from ? from->blocks.size() : 0, to ? to->blocks.size() : 0);
    for (std::uint64_t slot = 0; slot < used; ++slot) {
      const Block block = block_at(to, slot);
      if (block.digest != block_at(from, slot).digest) visit(base + slot, block);
    }
    return;
  }
  for (std::uint64_t slot = 0; slot < slots; ++slot) {
    visit_changes(child(from, level, slot), child(to, level, slot), base + slot * span_of(level), visit);
  }
}

}  // namespace

Digest BlockList::digest() const { return sum_of(root_); }

Digest BlockList::term_of(std::uint64_t index, const Block& block) { return mixed(index, block); }

BlockList BlockList::with(BlockStore& store, std::uint64_t offset, std::string_view bytes) const {
  const std::uint64_t first = offset / block_size;
  const Edit edit{first, first + blocks_for(bytes.size()), [&](std::uint64_t index, const Block& old) {
                    return store.put(bytes.substr((index - first) * block_size, block_size), old);
                  }};
  int level = level_of(root_);
  while (edit.end > span_of(level + 1)) ++level;
  return BlockList(edit.apply(root_, level, 0));
}

BlockList BlockList::without(std::uint64_t first, std::uint64_t end) const {
  return first < end ? BlockList(Edit{first, end, {}}.apply(root_, level_of(root_), 0)) : *this;
}

void BlockList::for_each_change(const BlockList& from, const Visit& visit) const {
  visit_changes(from.root_, root_, 0, visit);
}

}  // namespace rerunproof
