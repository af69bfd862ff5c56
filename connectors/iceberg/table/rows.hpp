#pragma once

#include <vector>

#include "connectors/iceberg/table/contents.hpp"
#include "connectors/iceberg/table/file_writer.hpp"

// Reads the rows of a table's files, and takes some of them away.
namespace sinkd::iceberg {

/// For each row of a data file, whether it is deleted.
using Deleted = std::vector<bool>;

Result<> read_rows(const Head& head, const File& file, const Fields& fields,
                   const formats::TakeRows& take);

Result<Deleted> read_deleted(const Head& head, const Part& part);

/// Adds to `written` the one delete file that is to replace the data file's own.
Result<> write_deleted(const Head& head, const File& data, const Deleted& deleted, Files& written);

/// Copies the rows that are not deleted into new data files, in the table's present schema.
class Rewriter {
 public:
  /// For files in the partition of `sample`. `constants` are packed cells by field id, which every
  /// row gets. The table may have no alien fields.
  Rewriter(const Head& head, const File& sample, const std::map<int, std::string>& constants = {});

  Result<> add(const File& data, const Deleted& deleted);
  Result<> finish(Files& written) { return writer_.finish(written, head_.call()); }

 private:
  const Head& head_;
  Fields fields_;
  FileWriter writer_;
};

}  // namespace sinkd::iceberg
