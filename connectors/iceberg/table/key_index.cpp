#include "connectors/iceberg/table/key_index.hpp"

#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>

#include "connectors/iceberg/format/packed.hpp"
#include "connectors/iceberg/format/random.hpp"
#include "connectors/iceberg/table/errors.hpp"
#include "connectors/iceberg/table/rows.hpp"

// An index is a run of segments, each for the next `segment_rows` rows of the data file. A segment
// is a checksum of its fences, a Fence for each block, and the blocks of its sorted Postings.
namespace sinkd::iceberg {
namespace {

namespace fs = std::filesystem;
using Matches = std::vector<KeyIndex::Match>;

/// Part of each name, so that another format's indexes are never read.
constexpr int format_version = 1;
constexpr std::size_t segment_rows = 512 << 10;
constexpr std::size_t block_rows = 256;

struct Posting {
  Digest digest;
  std::uint32_t row;  ///< Within the segment.
};

struct Fence {
  Digest first;
  Digest last;
  std::uint64_t checksum;
};

template <typename Items>
std::uint64_t checksum_of(const Items& items) {
  return XXH3_64bits(items.data(), std::span(items).size_bytes());
}

template <typename Items>
void put(std::ostream& out, const Items& items) {
  out.write(reinterpret_cast<const char*>(items.data()),
            std::ssize(std::as_bytes(std::span(items))));
}

template <typename Items>
bool take(std::istream& in, Items& items) {
  return !in.read(reinterpret_cast<char*>(items.data()),
                  std::ssize(std::as_bytes(std::span(items))))
              .fail();
}

bool any_between(std::span<const Digest> sought, const Digest& first, const Digest& last) {
  const auto found = std::ranges::lower_bound(sought, first);
  return found != sought.end() && *found <= last;
}

void match(std::span<const Posting> block, std::size_t first_row, std::span<const Digest> sought,
           Matches& matches) {
  auto key = std::ranges::lower_bound(sought, block.front().digest);
  const auto end = std::ranges::upper_bound(sought, block.back().digest);
  for (const Posting& posting : block) {
    key = key != end && *key < posting.digest ? std::lower_bound(key, end, posting.digest) : key;
    if (key != end && *key == posting.digest) {
      matches.push_back({.key = static_cast<std::size_t>(key - sought.begin()),
                         .position = first_row + posting.row});
    }
  }
}

void put_segment(std::ostream& out, std::span<const Posting> postings) {
  std::vector<Fence> fences;
  for (std::size_t start = 0; start < postings.size(); start += block_rows) {
    const auto block = postings.subspan(start, std::min(block_rows, postings.size() - start));
    fences.push_back({block.front().digest, block.back().digest, checksum_of(block)});
  }
  put(out, std::array{checksum_of(fences)});
  put(out, fences);
  put(out, postings);
}

/// False if it is damaged.
bool search_segment(std::istream& in, std::size_t first_row, std::size_t rows,
                    std::span<const Digest> sought, Matches& matches) {
  std::array<std::uint64_t, 1> checksum{};
  std::vector<Fence> fences((rows + block_rows - 1) / block_rows);
  if (!take(in, checksum) || !take(in, fences) || checksum_of(fences) != checksum.front()) {
    return false;
  }
  const auto seek_row = [&in, start = in.tellg()](std::size_t row) {
    in.seekg(start + static_cast<std::streamoff>(row * sizeof(Posting)));
  };
  std::vector<Posting> block;
  for (std::size_t index = 0; index < fences.size(); ++index) {
    if (any_between(sought, fences[index].first, fences[index].last)) {
      block.resize(std::min(block_rows, rows - (index * block_rows)));
      seek_row(index * block_rows);
      if (!take(in, block) || checksum_of(block) != fences[index].checksum) {
        return false;
      }
      match(block, first_row, sought, matches);
    }
  }
  seek_row(rows);
  return true;
}

}  // namespace

KeyIndex::KeyIndex(const Head& head, Fields key)
    : head_(head),
      key_(std::move(key)),
      folder_(head.session().cache_folder() / tag_of(head.name().text())) {}

Result<Matches> KeyIndex::search(const File& data, std::span<const Digest> sought) const {
  Matches matches;
  if (!may_hold(data, sought)) {
    return matches;
  }
  std::ifstream in(folder_ / name_for(data), std::ios::binary);
  const auto rows = static_cast<std::size_t>(data.rows);
  for (std::size_t first = 0; first < rows; first += segment_rows) {
    if (!search_segment(in, first, std::min(segment_rows, rows - first), sought, matches)) {
      return build_and_search(data, sought);
    }
    head_.call().moved("looking up keys");
  }
  return matches;
}

void KeyIndex::keep_only(std::span<const Part> parts) const {
  std::set<std::string> wanted;
  for (const Part& part : parts) {
    wanted.insert(name_for(*part.data));
  }
  std::error_code ignored;
  for (fs::directory_iterator it(folder_, ignored); it != fs::directory_iterator();
       it.increment(ignored)) {
    if (!wanted.contains(it->path().filename())) {
      fs::remove(it->path(), ignored);
    }
  }
}

bool KeyIndex::may_hold(const File& data, std::span<const Digest> sought) const {
  const auto range = digest_range(data, key_);
  // Bounds say nothing of NULL, whose digest sorts after those of numbers.
  return !range || any_between(sought, range->first, range->second) || sought.back().front() != 0;
}

std::string KeyIndex::name_for(const File& data) const {
  std::string subject = fmt::format("{} {} {}", format_version, data.path, data.bytes);
  for (const Field& field : key_) {
    subject += fmt::format(" {}", field.id);
  }
  const XXH128_hash_t hash = XXH3_128bits(subject.data(), subject.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Result<Matches> KeyIndex::build_and_search(const File& data, std::span<const Digest> sought) const {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  const fs::path draft = folder_ / random_hex(16);
  std::ofstream out(draft, std::ios::binary);
  std::vector<std::size_t> every_field(key_.size());
  std::iota(every_field.begin(), every_field.end(), 0);  // NOLINT(*-use-ranges): not in g++ 12
  Digester digester(key_, every_field);

  Matches matches;
  std::vector<Posting> segment;
  std::size_t first_row = 0;
  const auto end_segment = [&] {
    if (!std::ranges::is_sorted(segment, {}, &Posting::digest)) {
      std::ranges::sort(segment, {}, &Posting::digest);
    }
    match(segment, first_row, sought, matches);
    put_segment(out, segment);
    first_row += segment.size();
    segment.clear();
  };
  Result<> read = read_rows(head_, data, key_, [&](std::string_view rows) -> Result<> {
    while (!rows.empty()) {
      segment.push_back({digester.of(take_row(rows)), static_cast<std::uint32_t>(segment.size())});
      if (segment.size() == segment_rows) {
        end_segment();
      }
    }
    return {};
  });
  if (!segment.empty()) {
    end_segment();
  }
  if (read && std::cmp_not_equal(first_row, data.rows)) {
    read = fail(unreadable_file(data.path, "it has another count of rows than is listed"));
  }
  out.close();
  if (read && out) {
    fs::rename(draft, folder_ / name_for(data), ignored);
  }
  fs::remove(draft, ignored);
  return read ? Result<Matches>(std::move(matches)) : fail(read.error());
}

}  // namespace sinkd::iceberg
