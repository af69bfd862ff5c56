#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/file/line_parser.hpp"
#include "connectors/file/options.hpp"
#include "core/model/source.hpp"

namespace sinkd::file {

std::vector<Column> columns_of(const Shape& shape);

/// What one row is made from.
struct Record {
  std::string_view text;
  std::uint64_t offset = 0;
  std::uint32_t origin = 0;
  bool continued = false;  ///< A piece came before it.
  bool partial = false;    ///< A piece follows.
  Channel channel = Channel::bare;
  std::string_view time;
};

/// Fills one batch, and keeps it within what was asked for.
class RowWriter {
 public:
  RowWriter(Batch& batch, const Want& want, const Shape& shape, const std::string& node);

  [[nodiscard]] bool empty() const { return batch_->rows.empty(); }
  [[nodiscard]] bool full() const { return room_ == 0 || batch_->rows.size() >= max_rows_; }
  /// About how many bytes of a file would fill it.
  [[nodiscard]] std::size_t appetite() const;
  /// Counts bytes that were read or noted, and made no row.
  void charge(std::size_t bytes) { room_ -= std::min(room_, bytes); }
  /// Another read would be too small to be worth its while.
  void fill_up() { room_ = 0; }

  /// The rows from here to `end_log` share this path.
  void begin_log(const std::string& path);
  /// Takes back what was stored for the log, if it gave no row.
  void end_log();
  std::uint32_t add_origin(const std::string& id);

  /// Room in the batch to read a file into. It stays in place while rows are added from it.
  std::span<char> lend(std::size_t size);
  void take_back(std::size_t lent) { batch_->bytes.resize(batch_->bytes.size() - lent); }
  /// The text lies in what was lent last.
  void add_lent(const Record& record);
  void add_copy(const Record& record);

 private:
  struct Sizes {
    std::size_t bytes = 0;
    std::size_t rows = 0;
    std::size_t origins = 0;
  };

  void add(const Record& record, Cell text);
  bool mark_document(const Record& record, std::span<Cell> cells);

  Batch* batch_;
  const Shape* shape_;
  const std::string* node_;
  std::size_t max_rows_;
  std::size_t max_bytes_;
  std::size_t room_;
  std::size_t row_cost_;
  std::string now_;
  LineParser parser_;

  std::string path_;
  Sizes before_log_;
  std::vector<Cell> shared_;  ///< A row with all that the log's rows have in common.
  /// Documents by the index of their cell. Storing one at once could move what has been lent.
  std::vector<std::pair<std::size_t, std::string>> repaired_;
  Cell true_;
  PerChannel<Cell> channels_;
};

}  // namespace sinkd::file
