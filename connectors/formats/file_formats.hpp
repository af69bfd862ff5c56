#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "connectors/formats/encoder.hpp"

// Rows as the records of a file. A file only grows, so its envelope is always `append`.
namespace sinkd::formats {

enum class FileFormat : std::uint8_t { jsonl, csv, parquet };

/// Each is a file's extension too.
inline constexpr std::array<std::string_view, 3> file_format_names{"jsonl", "csv", "parquet"};

struct FileOptions {
  FileFormat format = FileFormat::jsonl;
  bool has_changes = false;
  bool escape_formulas = false;

  [[nodiscard]] std::string_view name() const {
    return file_format_names.at(std::to_underlying(format));
  }
  /// What follows each record.
  [[nodiscard]] std::string_view line_end() const {
    return std::array{"\n", "\r\n", ""}.at(std::to_underlying(format));
  }
};

/// As JSON Lines has it.
Table with_texts(Table table);

/// Loads what the format needs, so that its absence shows before any row is read.
Result<> prepare_format(FileFormat format);

/// Fails if a file cannot hold the table. For Parquet, the records are packed rows.
Result<std::unique_ptr<Encoder>> make_file_encoder(const FileOptions& options, const Table& table);

/// What comes before the first record.
std::string file_header(const FileOptions& options, const Table& table);

}  // namespace sinkd::formats
