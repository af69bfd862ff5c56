#pragma once

#include "connectors/mysql/binlog/bytes.hpp"
#include "connectors/mysql/binlog/table_map.hpp"
#include "connectors/mysql/client/session.hpp"

namespace sinkd::mysql {

/// Decodes one row of an event into the very texts that a SELECT gives.
class RowImage {
 public:
  /// The columns' declarations are complete, but for their labels, which are still as logged. If
  /// the row is damaged, so are the bytes. It holds until the next call, and while the bytes do.
  Tuple read(Bytes& bytes, std::span<const LoggedColumn> columns);

 private:
  struct Made {
    std::size_t column = 0;
    std::size_t end = 0;
  };

  std::string texts_;
  std::vector<Made> made_;  ///< The values that are in `texts_`.
  std::vector<Field> fields_;
};

void append_packed_decimal(std::string& out, Bytes& bytes, int digits, int scale);
void append_uuid(std::string& out, std::string_view bytes);

}  // namespace sinkd::mysql
