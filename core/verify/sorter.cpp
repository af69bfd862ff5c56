#include "core/verify/sorter.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "core/model/nameless_file.hpp"
#include "core/model/text.hpp"

namespace sinkd::verify {
namespace {

constexpr std::size_t reading_bytes = 32 << 10;
constexpr std::size_t writing_bytes = 256 << 10;

constexpr auto comes_later = [](const auto* one, const auto* other) {
  return other->rank < one->rank;
};

}  // namespace

/// Bytes that only grow. The newest are in memory, so a small sort needs no file.
class Sorter::Tape {
 public:
  explicit Tape(std::filesystem::path folder) : folder_(std::move(folder)) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
  }

  [[nodiscard]] std::uint64_t size() const { return stored_ + newest_.size(); }

  Result<> append(std::string_view head, std::string_view rest) {
    newest_.append(head).append(rest);
    return newest_.size() < writing_bytes ? Result<>() : store();
  }

  /// Adds them to `out`.
  Result<> read(std::uint64_t offset, std::size_t count, std::string& out) const {
    std::size_t filled = out.size();
    out.resize(filled + count);
    while (filled < out.size() && offset < stored_) {
      const ssize_t got =
          pread(descriptor_, &out[filled], out.size() - filled, static_cast<off_t>(offset));
      if (got <= 0) {
        return cannot("read");
      }
      filled += got;
      offset += got;
    }
    if (filled < out.size()) {
      newest_.copy(&out[filled], out.size() - filled, offset - stored_);
    }
    return {};
  }

 private:
  Result<> store() {
    descriptor_ = descriptor_ < 0 ? open_nameless_file(folder_) : descriptor_;
    if (descriptor_ < 0) {
      return cannot("make");
    }
    for (std::string_view rest = newest_; !rest.empty();) {
      const ssize_t put = ::write(descriptor_, rest.data(), rest.size());
      if (put < 0) {
        return cannot("write");
      }
      rest.remove_prefix(put);
    }
    stored_ += newest_.size();
    newest_.clear();
    return {};
  }

  [[nodiscard]] std::unexpected<Error> cannot(std::string_view verb) const {
    const std::string why = std::generic_category().message(errno);
    return fail({.system = "sinkd",
                 .cause = fmt::format("cannot {} a temporary file in {}: {}", verb,
                                      printable(folder_.string()), why),
                 .hints = {"Set TMPDIR to a folder with room for about 200 bytes a row."},
                 .recovery = Recovery::needs_operator});
  }

  std::filesystem::path folder_;
  int descriptor_ = -1;
  std::uint64_t stored_ = 0;
  std::string newest_;
};

Sorter::Sorter(Scratch scratch)
    : scratch_(std::move(scratch)), tape_(std::make_unique<Tape>(scratch_.folder)) {}
Sorter::Sorter(Sorter&&) noexcept = default;
Sorter& Sorter::operator=(Sorter&&) noexcept = default;
Sorter::~Sorter() = default;

void Sorter::add(Rank rank, std::initializer_list<std::string_view> pieces) {
  const std::size_t offset = payloads_.size();
  for (const std::string_view piece : pieces) {
    payloads_.append(piece);
  }
  slots_.push_back({.rank = rank,
                    .offset = static_cast<std::uint32_t>(offset),
                    .size = static_cast<std::uint32_t>(payloads_.size() - offset)});
  if (payloads_.size() + slots_.size() * sizeof(Slot) >= scratch_.run_bytes) {
    end_run();
  }
}

void Sorter::end_run() {
  std::ranges::sort(slots_, [](const Slot& one, const Slot& other) {
    return one.rank.key != other.rank.key ? one.rank.key < other.rank.key : one.rank < other.rank;
  });
  const std::uint64_t start = tape_->size();
  for (const Slot& slot : slots_) {
    write(*tape_, slot.rank, {payloads_.data() + slot.offset, slot.size});
  }
  if (tape_->size() > start) {
    runs_.push_back({.start = start, .end = tape_->size()});
  }
  slots_.clear();
  payloads_.clear();
}

void Sorter::write(Tape& tape, const Rank& rank, std::string_view payload) {
  if (status_) {
    status_ = tape.append(bytes_of(Head{.rank = rank, .size = payload.size()}), payload);
  }
}

void Sorter::rewind() {
  end_run();
  slots_.shrink_to_fit();
  payloads_.shrink_to_fit();
  while (runs_.size() > scratch_.fan_in && status_) {
    merge(scratch_.fan_in);
  }
  open(runs_.size());
}

/// Makes one run of each `count`, on a new tape, so that the old one's room is given back.
void Sorter::merge(std::size_t count) {
  auto merged = std::make_unique<Tape>(scratch_.folder);
  std::vector<Run> longer;
  while (!runs_.empty()) {
    const std::uint64_t start = merged->size();
    count = std::min(count, runs_.size());
    for (open(count); !ended(); advance()) {
      write(*merged, rank(), payload());
    }
    runs_.resize(runs_.size() - count);
    longer.push_back({.start = start, .end = merged->size()});
  }
  tape_ = std::move(merged);
  runs_ = std::move(longer);
}

/// Begins to read the last runs.
void Sorter::open(std::size_t count) {
  heap_.clear();
  cursors_.assign(status_ ? count : 0, {});
  auto run = runs_.rbegin();
  for (Cursor& cursor : cursors_) {
    cursor.left = *run++;
    if (step(cursor)) {
      heap_.push_back(&cursor);
    }
  }
  std::ranges::make_heap(heap_, comes_later);
}

void Sorter::advance() {
  std::ranges::pop_heap(heap_, comes_later);
  if (step(*heap_.back())) {
    std::ranges::push_heap(heap_, comes_later);
  } else {
    heap_.resize(status_ ? heap_.size() - 1 : 0);
  }
}

bool Sorter::step(Cursor& cursor) {
  if (!fill(cursor, sizeof(Head))) {
    return false;
  }
  Head head;
  std::string_view rest = std::string_view(cursor.buffer).substr(cursor.taken);
  take(rest, head);
  cursor.taken += sizeof head;
  if (!fill(cursor, head.size)) {
    return false;
  }
  cursor.rank = head.rank;
  cursor.payload = {cursor.buffer.data() + cursor.taken, head.size};
  cursor.taken += head.size;
  return true;
}

/// Whether the buffer then has so many bytes that are not taken.
bool Sorter::fill(Cursor& cursor, std::size_t bytes) {
  if (cursor.buffer.size() - cursor.taken >= bytes) {
    return true;
  }
  cursor.buffer.erase(0, std::exchange(cursor.taken, 0));
  const std::size_t count =
      std::min<std::uint64_t>(std::max(bytes, reading_bytes), cursor.left.end - cursor.left.start);
  if (status_) {
    status_ = tape_->read(cursor.left.start, count, cursor.buffer);
  }
  cursor.left.start += count;
  return status_ && cursor.buffer.size() >= bytes;
}

}  // namespace sinkd::verify
