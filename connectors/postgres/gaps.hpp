#pragma once

#include "connectors/postgres/server_state.hpp"
#include "connectors/postgres/slot.hpp"
#include "connectors/postgres/survey.hpp"

namespace sinkd::postgres {

/// The ways in which going on from a position would lose changes. The server reports none of them.
class Gaps {
 public:
  /// `head` is the end of the server's log.
  Gaps(const Options& options, Lsn position, Lsn head)
      : options_(options), position_(position), head_(head) {}

  [[nodiscard]] Result<> in_server(const Bookmark& bookmark, const ServerState& server) const;
  [[nodiscard]] Result<> in_slot(const SlotState& slot) const;
  [[nodiscard]] Result<> in_publication(const Bookmark& bookmark, const Survey& survey) const;
  [[nodiscard]] Result<> in_table(const TableRecord& record, const Survey& survey) const;

  /// The remedy is to reset the table.
  [[nodiscard]] Error of_table(const TableRecord& record, std::string_view what,
                               std::string undo = {}) const;

 private:
  [[nodiscard]] std::unexpected<Error> of_job(std::string_view what, std::string undo = {}) const;
  [[nodiscard]] Result<> in_missing_table(const TableRecord& record, const Survey& survey) const;

  const Options& options_;
  Lsn position_;
  Lsn head_;
};

/// A restored server shows only until it has written past the position, so the progress remembers
/// it. Returns the new value of Bookmark::restored.
std::string note_restoration(const Bookmark& bookmark, const ServerState& server);

/// The job has no progress, and yet its slot exists.
Error unclaimed_slot(const Options& options, const SlotState& slot);

/// The log has a change of the table that cannot be delivered right.
Error beyond_repair(const Options& options, const TableRecord& record, std::string_view what);

/// Like `sinkd reset shop --table public.orders --yes`, in backticks.
std::string reset_command(const Options& options, const TableRecord& record);

}  // namespace sinkd::postgres
