#pragma once

#include <cstddef>

namespace sinkd::config {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// Of a configuration file, and of a file that `${file:PATH}` names.
inline constexpr std::size_t max_file_bytes = mebibyte;
/// Of the main file and its `sinkd.d` together.
inline constexpr std::size_t max_total_bytes = 8 * mebibyte;
/// Of keys, values, lists and mappings, with every alias written out.
inline constexpr std::size_t max_nodes = 1'000'000;
/// Of text with every alias written out, and again of the text that variables bring in.
inline constexpr std::size_t max_expanded_bytes = 32 * mebibyte;
/// Of lists and mappings, and of variables inside variables.
inline constexpr std::size_t max_depth = 32;
inline constexpr std::size_t max_mistakes = 1000;

}  // namespace sinkd::config
