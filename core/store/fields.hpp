#pragma once

#include "core/store/database.hpp"
#include "core/store/records.hpp"

// Between the values of records and those of rows.

namespace sinkd {

inline SqlValue text_or_null(const std::string& text) {
  return text.empty() ? SqlValue() : SqlValue(text);
}

inline SqlValue time_or_null(std::optional<WallTime> time) {
  return time ? SqlValue(time_text(*time)) : SqlValue();
}

template <typename State>
SqlValue details(const State& state) {
  return text_or_null(details_text(state).value_or(""));
}

inline SqlValue integer(std::uint64_t number) {
  return static_cast<std::int64_t>(number);
}

inline SqlValue flag(bool set) {
  return integer(set ? 1 : 0);
}

/// Reads a row's values from left to right.
class Fields {
 public:
  explicit Fields(const SqlRow& row) : next_(row.begin()) {}

  std::string text() { return next<std::string>().value_or(""); }
  std::uint64_t number() { return next<std::int64_t>().value_or(0); }
  std::optional<WallTime> time() { return parse_time(text()); }

 private:
  template <typename T>
  std::optional<T> next() {
    const T* value = std::get_if<T>(&*next_++);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  }

  SqlRow::const_iterator next_;
};

}  // namespace sinkd
