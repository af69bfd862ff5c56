#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/store/database.hpp"
#include "core/store/records.hpp"

namespace sinkd {

/// A daemon that is killed cannot record it, so its last statuses are not to be believed.
enum class DaemonIs : std::uint8_t {
  up,
  running_one_stream,  ///< For `sinkd stream run`. What is stored of the other jobs is true.
  down,
};

/// Which rows of a history: those that meet all the conditions.
struct HistoryRange {
  std::optional<WallTime> since;
  std::int64_t after_seq = 0;
  std::optional<std::int64_t> newest;  ///< At most so many, counted from the end.
  std::optional<std::int64_t> oldest;  ///< Or from the start. Only for a daemon that is up.
};

/// Read-only questions to a state folder. Each opens its own connection.
class Reader {
 public:
  Reader(std::filesystem::path state_dir, DaemonIs daemon)
      : state_dir_(std::move(state_dir)), daemon_(daemon) {}

  /// Empty if no daemon has ever run here.
  [[nodiscard]] Result<Remembered> remembered() const;

  /// Oldest first, dropped sinks too.
  [[nodiscard]] Result<Relation> history(const std::optional<std::string>& name,
                                         const HistoryRange& range) const;

  /// By its id.
  [[nodiscard]] Result<std::optional<StreamRecord>> run(const std::string& id) const;
  /// Oldest first: of all the stream's runs, or of one.
  [[nodiscard]] Result<Relation> stream_history(const std::string& name,
                                                const std::optional<std::string>& run_id,
                                                const HistoryRange& range) const;

  /// A user's query, over the relations and Materialize's names for them.
  [[nodiscard]] Result<Relation> query(const std::string& sql) const;

 private:
  struct Selection;

  [[nodiscard]] Result<Relation> rows_in(const Selection& selection,
                                         const HistoryRange& range) const;
  [[nodiscard]] Result<Database> connect() const;

  std::filesystem::path state_dir_;
  DaemonIs daemon_;
};

}  // namespace sinkd
