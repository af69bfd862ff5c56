#include "connectors/file/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

struct Archive {
  Encoding encoding;
  std::string_view name;
  std::string_view magic;
};
constexpr std::array<Archive, 7> archives{{{Encoding::gzip, "gzip", "\x1F\x8B\x08"},
                                           {Encoding::zstd, "zstd", "\x28\xB5\x2F\xFD"},
                                           {Encoding::xz, "xz", "\xFD\x37\x7A\x58\x5A"},
                                           {Encoding::bzip2, "bzip2", "BZh"},
                                           {Encoding::lz4, "lz4", "\x04\x22\x4D\x18"},
                                           {Encoding::zip, "zip", "PK\x03\x04"},
                                           {Encoding::compress, "compress", "\x1F\x9D\x90"}}};

/// The mark alone could be two stray bytes. In UTF-16, spaces and line ends have a NUL too.
bool is_utf16(std::string_view start) {
  return (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) && start.contains('\0');
}

}  // namespace

Encoding encoding_of(std::string_view start) {
  for (const Archive& archive : archives) {
    // bzip2's magic is plain text, so the mark of its first block has to follow.
    if (start.starts_with(archive.magic) &&
        (archive.encoding != Encoding::bzip2 || start.find("1AY&SY") == 4)) {
      return archive.encoding;
    }
  }
  return is_utf16(start.substr(0, telling_bytes)) ? Encoding::utf16 : Encoding::plain;
}

bool is_foreign_archive(Encoding encoding) {
  return encoding != Encoding::plain && encoding != Encoding::gzip && encoding != Encoding::utf16;
}

Error unsupported(std::string_view path, Encoding encoding) {
  if (encoding == Encoding::utf16) {
    return {.system = "file",
            .cause = fmt::format("cannot read {}: it is encoded as UTF-16", printable(path)),
            .hints = {"Have it written as UTF-8, or add it to `exclude`."},
            .recovery = Recovery::needs_operator};
  }
  return {.system = "file",
          .cause = fmt::format("cannot read {}: it is compressed with {}, and only gzip is read",
                               printable(path),
                               std::ranges::find(archives, encoding, &Archive::encoding)->name),
          .hints = {"Decompress it where it is, or add it to `exclude`.",
                    "Have rotated logs compressed with gzip."},
          .recovery = Recovery::needs_operator};
}

}  // namespace sinkd::file
