#pragma once

#include <strings.h>

#include <functional>
#include <optional>
#include <string>

#include "connectors/iceberg/table/change.hpp"

namespace sinkd::iceberg {

/// How rows have been coming into a table.
enum class Pace : std::uint8_t {
  backlog,  ///< As fast as they can be written, so only what is urgent is done.
  steady,
  quiet,  ///< Not for a while, so it is worth leaving the table at its best.
};

/// One turn at maintaining one table.
struct Round {
  Head& head;
  Pace pace = Pace::steady;
  Instant deadline;  ///< No more work is begun after it.
  /// The job has files in the table's folder that a commit is yet to name.
  bool has_staged = false;
  /// Fails if another writer has taken over the job.
  std::function<Result<>()> confirm_claim;

  [[nodiscard]] bool is_over() const { return std::chrono::steady_clock::now() >= deadline; }

  /// A successor sweeps away the files that this writer has not committed, and then moves the
  /// table on. So no commit may build on a table that was loaded after the takeover.
  [[nodiscard]] Result<bool> commit(Change change) const {
    change.keeps_rows = true;
    const Result<> ours = confirm_claim();
    return ours ? commit_change(head, change) : fail(ours.error());
  }

  /// Its owner says that the files are shared with other tables.
  [[nodiscard]] bool may_delete_files() const {
    return ::strcasecmp(head.table().property("gc.enabled").c_str(), "false") != 0;
  }
};

struct Report {
  std::size_t files = 0;  ///< That were replaced or removed.
  std::string text;
};

/// Nothing if there was nothing to do.
using Tidied = Result<std::optional<Report>>;

}  // namespace sinkd::iceberg
