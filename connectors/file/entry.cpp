#include "connectors/file/entry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

constexpr int hex = 16;
constexpr unsigned rotated_flag = 1;
constexpr unsigned displaced_flag = 2;

/// Takes a value apart. After a mistake it gives zeros.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool ok() const { return ok_; }

  std::string_view word() {
    const std::string_view word = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(rest_.size(), word.size() + 1));
    return word;
  }

  template <typename T = std::uint64_t>
  T number(int base = 10) {
    return parse<T>(word(), base);
  }

  std::vector<std::uint32_t> rungs() {
    constexpr std::size_t width = 8;
    std::vector<std::uint32_t> rungs;
    const std::string_view text = word();
    for (std::size_t at = 0; at < text.size(); at += width) {
      rungs.push_back(parse<std::uint32_t>(text.substr(at, width), hex));
    }
    return rungs;
  }

  std::string path() {
    std::string path;
    for (std::size_t at = 0; at < rest_.size(); ++at) {
      if (rest_[at] == '%') {
        path += static_cast<char>(parse<std::uint8_t>(rest_.substr(at + 1, 2), hex));
        at += 2;
      } else {
        path += rest_[at];
      }
    }
    return path;
  }

 private:
  template <typename T>
  T parse(std::string_view text, int base) {
    T value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    ok_ = ok_ && error == std::errc() && end == text.data() + text.size();
    return value;
  }

  std::string_view rest_;
  bool ok_ = true;
};

/// A path may be any bytes, and the progress is UTF-8.
std::string escaped(std::string_view path) {
  std::string text;
  while (!path.empty()) {
    const auto first = static_cast<unsigned char>(path[0]);
    const std::size_t length = first == '%' || first < ' ' ? 0 : utf8_length(path);
    text += length == 0 ? fmt::format("%{:02x}", first) : path.substr(0, length);
    path.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

bool consistent(const Entry& entry) {
  const std::uint64_t length = entry.seen.length;
  return entry.path.starts_with('/') && length < std::uint64_t{1} << 62U &&
         std::cmp_equal(entry.seen.rungs.size(), std::bit_width(length / 4)) &&
         entry.position.offset <= length && std::ranges::max(entry.position.ahead) <= length;
}

Error unreadable(std::string_view key) {
  return {.system = "file",
          .cause = fmt::format("the progress entry '{}' is damaged", printable(key)),
          .hints = {"`sinkd reset` starts the job over."},
          .recovery = Recovery::needs_operator};
}

}  // namespace

std::string encode(const Entry& entry) {
  const unsigned flags =
      (entry.rotated ? rotated_flag : 0U) | (entry.displaced ? displaced_flag : 0U);
  return fmt::format("{} {} {} {} {} {} {} {} {:x} {:08x} {} {:d} {} {}", format_version,
                     entry.serial, entry.file.inode, entry.file.birth.time_since_epoch().count(),
                     entry.packed, flags, entry.extent, entry.seen.length, entry.seen.tail,
                     fmt::join(entry.seen.rungs, ""), entry.position.offset,
                     entry.position.mid_line, fmt::join(entry.position.ahead, " "),
                     escaped(entry.path));
}

Result<> check_version(std::string_view key, std::string_view value) {
  Words words(value);
  const std::uint64_t version = words.number();
  if (words.ok() && version > format_version) {
    return fail({.system = "file",
                 .cause = fmt::format("the progress has format {}, and this sinkd reads up to {}",
                                      version, format_version),
                 .hints = {"Run the newer sinkd that wrote it."},
                 .recovery = Recovery::needs_operator});
  }
  return words.ok() && version == format_version ? Result<>() : fail(unreadable(key));
}

Result<Entry> decode(std::string_view key, std::string_view value) {
  if (const Result<> known = check_version(key, value); !known) {
    return fail(known.error());
  }
  Words words(value);
  words.word();
  Entry entry;
  entry.serial = words.number();
  entry.file.inode = words.number();
  entry.file.birth = FileTime(std::chrono::nanoseconds(words.number<std::int64_t>()));
  entry.packed = words.number();
  const auto flags = words.number<unsigned>();
  entry.rotated = (flags & rotated_flag) != 0;
  entry.displaced = (flags & displaced_flag) != 0;
  entry.extent = words.number();
  entry.seen.length = words.number();
  entry.seen.tail = words.number(hex);
  entry.seen.rungs = words.rungs();
  entry.position.offset = words.number();
  entry.position.mid_line = words.number() != 0;
  for (std::uint64_t& ahead : entry.position.ahead) {
    ahead = words.number();
  }
  entry.path = words.path();
  if (!words.ok() || !consistent(entry)) {
    return fail(unreadable(key));
  }
  return entry;
}

}  // namespace sinkd::file
