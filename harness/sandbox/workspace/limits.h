#pragma once

#include <cstddef>
#include <cstdint>

namespace rerunproof {

// What one snapshot may hold. Holes in sparse files do not count.
inline constexpr std::uint64_t max_tree_bytes = std::uint64_t{16} << 30;
inline constexpr std::size_t max_tree_entries = 500'000;
inline constexpr std::size_t max_tree_depth = 128;

// The distinct content of all snapshots together.
inline constexpr std::uint64_t max_store_bytes = std::uint64_t{64} << 30;

}  // namespace rerunproof
