#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/file/assembler.hpp"
#include "connectors/file/file_set.hpp"
#include "connectors/file/row_writer.hpp"

namespace sinkd::file {

/// Reads one log into a batch, generation by generation, until the batch is full or the log has
/// nothing more. Its files have just been refreshed.
class Turn {
 public:
  struct Outcome {
    bool more = false;             ///< It should have another turn.
    std::optional<Instant> alarm;  ///< When it will have more although no file changes.
  };

  Turn(const Shape& shape, Ledger& ledger, FileSet& files, RowWriter& rows, Instant now, Call& call)
      : shape_(&shape), ledger_(&ledger), files_(&files), rows_(&rows), now_(now), call_(&call) {}

  Outcome take(const Lineage& lineage) &&;

 private:
  struct Visit {
    Generation* generation = nullptr;
    Entry before;
  };

  [[nodiscard]] bool beyond_bounds(const Generation& generation) const;
  [[nodiscard]] bool has_unread(const Generation& generation) const;

  /// Each returns whether the next generation may be read.
  bool visit(Generation& generation, const Generation* successor);
  bool at_end(Generation& generation, const Generation* successor, bool finished);

  void end_with_file(const LogFile& file);

  bool read_on(Generation& generation, bool finished);
  std::optional<std::uint64_t> written_length(Generation& generation);
  std::optional<Excerpt> load_a_line_or_more(Generation& generation, std::uint64_t length);
  std::optional<Excerpt> load(Generation& generation, std::uint64_t end);
  void split(Generation& generation, const Excerpt& excerpt, Beyond beyond);
  void set_alarm(Instant when);
  void save();

  const Shape* shape_;
  Ledger* ledger_;
  FileSet* files_;
  RowWriter* rows_;
  Instant now_;
  Call* call_;
  std::optional<Assembler> assembler_;
  std::string scratch_;
  std::vector<Visit> visits_;
  Outcome outcome_;
};

/// Moves a generation that has not begun past its first `length` bytes, or if these end in
/// mid-line, to that line's start. Returns false if its file cannot be read just now.
bool skip(Generation& generation, std::uint64_t length, Ledger& ledger, Instant now, Call& call);

}  // namespace sinkd::file
