#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/model/error.hpp"

namespace sinkd::file {

enum class Encoding : std::uint8_t { plain, gzip, utf16, zstd, xz, bzip2, lz4, zip, compress };

/// How much of a file's start `encoding_of` looks at.
inline constexpr std::size_t telling_bytes = 256;

Encoding encoding_of(std::string_view start);

/// Compressed, and not with gzip.
bool is_foreign_archive(Encoding encoding);

/// For UTF-16 and foreign archives.
Error unsupported(std::string_view path, Encoding encoding);

}  // namespace sinkd::file
