#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/formats/coding.hpp"
#include "core/model/destination.hpp"

namespace sinkd::formats {

/// Nothing if all went well. Whoever knows the row fills that in.
using Outcome = std::optional<Refusal>;
using Cells = std::span<const Cell>;

/// What to write for a cell that is absent.
enum class Absent : std::uint8_t {
  refuse,
  blank,        ///< Null, or where that is not allowed the type's zero.
  placeholder,  ///< Never null, which would read as a change.
};

/// Writes some of a table's columns as the fields of a struct.
class Fields {
 public:
  /// Which fields may be null, besides those of nullable columns.
  enum class Optional : std::uint8_t { no_others, all_but_the_key, all };

  Fields(const Table& table, const std::vector<std::size_t>& columns, Optional optional,
         const Options& options, const Syntax& syntax);
  /// Of every column.
  Fields(const Table& table, Optional optional, const Options& options, const Syntax& syntax);

  /// `cells` has all of the table's columns.
  Outcome write(Buffer& out, const Batch& batch, Cells cells, Absent absent) const;
  /// Likewise, but leaves the struct open for more.
  Outcome write_open(Buffer& out, const Batch& batch, Cells cells, Absent absent) const;

  [[nodiscard]] Schema schema(std::string name) const;

 private:
  struct Field {
    std::size_t column = 0;
    Coding coding;
    std::string label;  ///< With the mark of a value that is present.
    // Each of these is a whole field, with its label.
    std::optional<std::string> null;
    std::string blank;
    std::optional<std::string> placeholder;

    Misfit write_missing(Buffer& out, Cell cell, Absent absent) const;
  };

  std::vector<Field> fields_;
  const Syntax* syntax_;
};

Refusal refusal_of(Misfit misfit, std::string_view column);

}  // namespace sinkd::formats
