#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/call.hpp"
#include "core/model/error.hpp"

namespace sinkd::iceberg {

/// One new file on its way. It holds a few MiB at most. Destroyed unfinished, it gives up promptly.
class Upload {
 public:
  virtual ~Upload() = default;

  virtual Result<> append(std::string_view bytes, Call& call) = 0;
  /// The file can then be read. It is durable after Storage::sync.
  virtual Result<> finish(Call& call) = 0;
};

/// Where a table's files are. A location is spelt as in its metadata: `file:///a`, `file:/a`, `/a`,
/// `s3://bucket/a`, with nothing escaped. A file never changes. For use on one thread.
///
/// Each call tells `call` when it has moved, and fails once that is over. An error names the folder
/// and not the file, whose name is new at each attempt and would make the failure look new too.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Makes missing folders. The storage must outlive the upload.
  virtual Result<std::unique_ptr<Upload>> create(const std::string& location, Call& call) = 0;
  /// Makes every finished upload durable, with its name.
  virtual Result<> sync(Call& call) = 0;

  virtual Result<std::string> read(const std::string& location, Call& call) = 0;
  /// Exactly that much.
  virtual Result<std::string> read_part(const std::string& location, std::uint64_t offset,
                                        std::size_t size, Call& call) = 0;

  /// The names of the files directly in the folder that start with `prefix`. A missing one has
  /// none.
  virtual Result<std::vector<std::string>> list(const std::string& folder, std::string_view prefix,
                                                Call& call) = 0;
  /// Those that are gone already are no error.
  virtual Result<> remove(std::span<const std::string> locations, Call& call) = 0;

  Result<> write(const std::string& location, std::string_view bytes, Call& call) {
    const auto upload = create(location, call);
    const Result<> appended = upload ? (*upload)->append(bytes, call) : fail(upload.error());
    return appended ? (*upload)->finish(call) : appended;
  }
};

}  // namespace sinkd::iceberg
