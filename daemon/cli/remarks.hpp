#pragma once

#include <optional>

#include "daemon/cli/table.hpp"

namespace sinkd::cli {

/// The column's bytes, rounded for people.
std::string size_in(const boost::json::value& row, std::string_view column);

/// The sum of a row's `snapshot`.
struct Copying {
  /// Nothing unless a table is being copied.
  static std::optional<Copying> in(const boost::json::value& row);

  std::uint64_t rows = 0;
  std::uint64_t rows_estimated = 0;
  std::size_t tables = 0;
  std::size_t tables_done = 0;
  std::string current_table;
};

/// What a job's status row has to say that fits in no column.
class Remarks {
 public:
  explicit Remarks(const boost::json::value& row) : row_(row) {}

  void add(const std::string& label, Colour colour, const std::string& text);
  /// One for the text, or for each of the texts, that the JSON pointer finds.
  void add_each(const std::string& label, Colour colour, std::string_view pointer);
  /// Its copy, its slow work and its warnings.
  void add_flow();

  /// Under the job's name; nothing if there are none.
  [[nodiscard]] std::string text() const;

 private:
  const boost::json::value& row_;
  std::string lines_;
};

}  // namespace sinkd::cli
