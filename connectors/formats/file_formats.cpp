#include "connectors/formats/file_formats.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/formats/csv.hpp"
#include "connectors/formats/parquet/packed_rows.hpp"
#include "connectors/formats/parquet/parquet.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

/// Debezium's forms of these are hard to read without a schema, or lose part of the value.
bool is_better_as_text(Type type) {
  using enum Type;
  return std::ranges::count(
             std::array{decimal, date, time, zoned_time, local_timestamp, interval, bits, point},
             type) > 0;
}

Result<> require_fit(const FileOptions& options, const Table& table) {
  const auto unfit = [&](std::string_view why, std::string hint) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("table '{}' {}", printable(table.full_name()), why),
                 .hints = {std::move(hint)},
                 .recovery = Recovery::needs_operator});
  };
  if (options.has_changes && std::ranges::count(table.columns, op_field, &Column::name) > 0) {
    return unfit("has a column `_op`, which is added to every change in a file",
                 "Leave it out with `exclude_columns`");
  }
  if (table.columns.empty() && options.format != FileFormat::jsonl) {
    return unfit("has no columns", "Leave it out with `exclude`, or use `format: jsonl`");
  }
  return {};
}

}  // namespace

Table with_texts(Table table) {
  for (Column& column : table.columns) {
    column.type = is_better_as_text(column.type) ? Type::text : column.type;
  }
  return table;
}

Result<> prepare_format(FileFormat format) {
  if (format != FileFormat::parquet) {
    return {};
  }
  const auto parquet = load_parquet();
  return parquet ? Result<>() : fail(parquet.error());
}

Result<std::unique_ptr<Encoder>> make_file_encoder(const FileOptions& options, const Table& table) {
  if (const Result<> fit = require_fit(options, table); !fit) {
    return fail(fit.error());
  }
  const Options appended{.has_changes = options.has_changes};
  Table plain = with_texts(table);
  // A file has no use for the key, other than to tell when an update has changed it.
  if (!options.has_changes) {
    plain.key.clear();
  }
  if (options.format == FileFormat::jsonl) {
    return make_encoder(appended, plain, {});
  }
  auto key = KeyWriter::make(appended, plain, {});
  if (!key) {
    return fail(key.error());
  }
  FlatShape shape(table, options.has_changes);
  return options.format == FileFormat::csv
             ? make_csv_encoder(std::move(*key), std::move(shape), options.escape_formulas)
             : make_row_packer(std::move(*key), std::move(shape));
}

std::string file_header(const FileOptions& options, const Table& table) {
  if (options.format != FileFormat::csv) {
    return {};
  }
  return csv_header(FlatShape(table, options.has_changes), options.escape_formulas)
      .append(options.line_end());
}

}  // namespace sinkd::formats
