#pragma once

#include <cstdio>
#include <filesystem>

#include "connectors/postgres/table_copy.hpp"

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
  struct Close {
    void operator()(std::FILE* file) const;
  };

  Result<Halt> fill(Session& control, Call& call);
  Result<> hand_over(Batch& batch, const Want& want);
  [[nodiscard]] std::unexpected<Error> disk_error(std::string_view verb) const;

  CopiedRows rows_;
  std::string preparation_;
  std::string query_;
  CopyStream stream_;
  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, Close> file_;  ///< Each line, after its size.
  std::uint64_t lines_ = 0;
  std::string line_;
};

}  // namespace sinkd::postgres
