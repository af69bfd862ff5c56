#pragma once

#include <filesystem>

#include "connectors/postgres/table_copy.hpp"
#include "connectors/sql/tape.hpp"

namespace sinkd::postgres {

/// Reads a result that cannot be resumed. All of it goes to a file that has no name before the
/// first row is handed over, so that the destination's one transaction never waits for the server.
/// Its methods are those of TableCopy.
class Spool {
 public:
  Spool(Session& view, const Listing& table, CopiedRows rows, std::filesystem::path folder);

  Result<> start(Call& call);
  Result<Halt> read(Batch& batch, const Want& want, Session& control, Call& call);

  /// The server has sent it all.
  [[nodiscard]] bool filled() const { return stream_.ended(); }
  [[nodiscard]] std::uint64_t lines() const { return lines_; }

 private:
  Result<Halt> fill(Session& control, Call& call);
  Result<> hand_over(Batch& batch, const Want& want);

  CopiedRows rows_;
  std::string preparation_;
  std::string query_;
  CopyStream stream_;
  sql::Tape tape_;
  std::uint64_t lines_ = 0;
};

}  // namespace sinkd::postgres
