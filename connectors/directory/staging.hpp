#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/directory/workroom.hpp"
#include "connectors/formats/file_formats.hpp"
#include "core/model/destination.hpp"

namespace sinkd::directory {

/// A whole, durable file in the workroom.
struct StagedFile {
  TableRef table;
  std::string name;
};

/// The files of the next commit. It keeps none open, and its memory does not grow with the rows.
class Staging {
 public:
  Staging(Workroom& room, formats::FileOptions options) : room_(room), options_(options) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  /// Removes the files that were not handed over.
  ~Staging();

  Result<Written> write(const Batch& batch);
  /// Begins a file for the table, even if no row follows.
  void begin_file(const TableRef& table);
  /// Ends every file. They are in the order in which they began.
  Result<std::vector<StagedFile>> finish(Call& call);
  /// A commit may name them from now on, so they are no longer ours to remove.
  void hand_over();
  /// The next rows of a table may have another shape.
  void forget_shapes() { encoders_.clear(); }

 private:
  struct Draft {
    TableRef table;
    std::string name;
    std::string unwritten;
    std::uint64_t written = 0;
    bool exists = false;
  };

  Result<formats::Encoder*> encoder_for(const Table& table);
  Result<> add(const TableRef& table, const formats::Records& records);
  Result<> flush_all();
  Result<> flush(Draft& draft);
  Result<> finish(Draft& draft, Call& call);
  Result<> convert_to_parquet(Draft& draft, Call& call);
  [[nodiscard]] Path path_of(const Draft& draft) const { return room_.path() / draft.name; }

  Workroom& room_;
  formats::FileOptions options_;
  std::deque<Draft> drafts_;
  std::size_t unwritten_bytes_ = 0;
  // Both by the table's full name.
  std::map<std::string, Draft*> growing_;
  std::map<std::string, std::unique_ptr<formats::Encoder>> encoders_;
};

}  // namespace sinkd::directory
