#include "connectors/formats/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "connectors/formats/stand_ins.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

std::vector<std::size_t> every_column(const Table& table) {
  std::vector<std::size_t> columns(table.columns.size());
  std::ranges::copy(std::views::iota(0UZ, columns.size()), columns.begin());
  return columns;
}

}  // namespace

Fields::Fields(const Table& table, Optional optional, const Options& options, const Syntax& syntax)
    : Fields(table, every_column(table), optional, options, syntax) {}

Fields::Fields(const Table& table, const std::vector<std::size_t>& columns, Optional optional,
               const Options& options, const Syntax& syntax)
    : syntax_(&syntax) {
  fields_.reserve(columns.size());
  for (const std::size_t index : columns) {
    const Column& column = table.columns[index];
    const bool may_be_null =
        column.nullable || optional == Optional::all ||
        (optional == Optional::all_but_the_key && std::ranges::count(table.key, index) == 0);
    const std::string label = syntax.label(column.name, fields_.empty());
    Field& field = fields_.emplace_back(index, coding_of(column, options, syntax));
    field.coding.schema = field.coding.schema.as_field(column.name, may_be_null);
    field.label = label + std::string(may_be_null ? syntax.marks.present : "");
    if (may_be_null || !options.typed()) {
      field.null = label + std::string(syntax.marks.null);
    }
    field.blank = may_be_null ? *field.null : label + zero_of(column, field.coding, syntax);
    if (const auto placeholder = placeholder_of(column, field.coding, syntax)) {
      field.placeholder = field.label + *placeholder;
    }
  }
}

Outcome Fields::write(Buffer& out, const Batch& batch, Cells cells, Absent absent) const {
  Outcome outcome = write_open(out, batch, cells, absent);
  out.append(syntax_->marks.close_struct);
  return outcome;
}

Outcome Fields::write_open(Buffer& out, const Batch& batch, Cells cells, Absent absent) const {
  out.append(syntax_->marks.open_struct);
  for (const Field& field : fields_) {
    const Cell cell = cells[field.column];
    if (cell.has_value()) {
      out.append(field.label);
    }
    const Misfit misfit = cell.has_value() ? field.coding.write(out, batch.text(cell))
                                           : field.write_missing(out, cell, absent);
    if (misfit != Misfit::none) {
      return refusal_of(misfit, field.coding.schema.field);
    }
  }
  return std::nullopt;
}

Misfit Fields::Field::write_missing(Buffer& out, Cell cell, Absent absent) const {
  if (cell == Cell::null()) {
    if (!null) {
      return Misfit::null;
    }
    out.append(*null);
  } else if (absent == Absent::blank) {
    out.append(blank);
  } else if (absent == Absent::placeholder && placeholder) {
    out.append(*placeholder);
  } else {
    return Misfit::absent;
  }
  return Misfit::none;
}

Schema Fields::schema(std::string name) const {
  Schema schema{.kind = Kind::structure, .name = std::move(name)};
  for (const Field& field : fields_) {
    schema.parts.push_back(field.coding.schema);
  }
  return schema;
}

Refusal refusal_of(Misfit misfit, std::string_view column) {
  const auto refusal = [&](std::string_view what, std::vector<std::string> hints) {
    return Refusal{.reason = fmt::format("column '{}' {}", printable(column), what),
                   .hints = std::move(hints)};
  };
  const std::string leave_out = "Leave the column out with `exclude_columns`";
  const std::string as_string = "Set `debezium.decimals` to `string`";
  switch (misfit) {
    case Misfit::not_finite:
      return refusal("is NaN or infinite, which a precise decimal cannot be", {as_string});
    case Misfit::too_large:
      return refusal("is beyond the range of a double", {as_string});
    case Misfit::nested:
      return refusal("is an array of several dimensions, and its schema has one", {leave_out});
    case Misfit::null:
      return refusal("holds a NULL, which its schema does not allow", {leave_out});
    case Misfit::unrepresentable:
      return refusal("is NaN, infinite or out of range, which its type in Parquet cannot be",
                     {"The formats `csv` and `jsonl` keep such values, and a `query` can cast them",
                      leave_out});
    case Misfit::absent:
      return refusal("is missing from the change, and the record cannot do without it",
                     {"With REPLICA IDENTITY FULL, the table's later changes carry every value"});
    default:
      return refusal("holds a value that is not of its type", {leave_out});
  }
}

}  // namespace sinkd::formats
