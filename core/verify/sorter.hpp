#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/error.hpp"

namespace sinkd::verify {

struct Rank {
  std::uint64_t key = 0;
  std::uint64_t tie = 0;
  std::uint64_t order = 0;

  auto operator<=>(const Rank&) const = default;
};

/// Where sorting happens.
struct Scratch {
  std::filesystem::path folder;
  std::size_t run_bytes = 8 << 20;  ///< The memory in which one sorter gathers records.
  std::size_t fan_in = 128;         ///< How many runs it merges at once.
};

/// Records that are all added, and then read by rank. What does not fit in memory goes to a file
/// that has no name. After a failure it has no records, and `status` says why.
class Sorter {
 public:
  explicit Sorter(Scratch scratch);
  Sorter(Sorter&&) noexcept;
  Sorter& operator=(Sorter&&) noexcept;
  ~Sorter();

  /// One record, of these pieces.
  void add(Rank rank, std::initializer_list<std::string_view> pieces);

  /// Ends the adding, and goes to the first record.
  void rewind();
  [[nodiscard]] bool ended() const { return heap_.empty(); }
  [[nodiscard]] const Rank& rank() const { return heap_.front()->rank; }
  /// It holds until the next `advance`.
  [[nodiscard]] std::string_view payload() const { return heap_.front()->payload; }
  [[nodiscard]] bool is_at(std::uint64_t key) const { return !ended() && rank().key == key; }
  void advance();

  [[nodiscard]] const Result<>& status() const { return status_; }

 private:
  struct Head {
    Rank rank;
    std::uint64_t size = 0;
  };
  struct Slot {
    Rank rank;
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };
  /// Sorted records, as a part of the tape.
  struct Run {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
  };
  struct Cursor {
    Run left;  ///< What is not yet in the buffer.
    std::string buffer;
    std::size_t taken = 0;
    Rank rank;
    std::string_view payload;
  };
  class Tape;

  void end_run();
  void merge(std::size_t count);
  void open(std::size_t count);
  bool step(Cursor& cursor);
  bool fill(Cursor& cursor, std::size_t bytes);
  void write(Tape& tape, const Rank& rank, std::string_view payload);

  Scratch scratch_;
  std::vector<Slot> slots_;
  std::string payloads_;
  std::unique_ptr<Tape> tape_;
  std::vector<Run> runs_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;
  Result<> status_;
};

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Removes what `bytes_of` gave from the start of `bytes`.
template <typename T>
void take(std::string_view& bytes, T& value) {
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
}

template <typename T>
void take(std::string_view& bytes, std::size_t count, std::vector<T>& values) {
  values.resize(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T)));
}

}  // namespace sinkd::verify
