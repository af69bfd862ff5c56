#pragma once

#include "connectors/directory/disk.hpp"
#include "connectors/formats/file_formats.hpp"
#include "connectors/formats/readback/form.hpp"

namespace sinkd::directory {

/// Reads one table's files back, oldest first.
class ExportReader {
 public:
  virtual ~ExportReader() = default;

  virtual formats::TableForm& form() = 0;
  virtual Result<> read(const Path& path, WallTime written_at, Register& found, Call& call) = 0;
};

/// `index` is the table's, for the Register. `node` must outlive the reader.
Result<std::unique_ptr<ExportReader>> make_export_reader(const formats::FileOptions& options,
                                                         const TableRef& table, std::size_t index,
                                                         std::string_view node);

}  // namespace sinkd::directory
