#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/audit.hpp"
#include "connectors/file/file_set.hpp"
#include "connectors/file/folders.hpp"
#include "connectors/file/options.hpp"

namespace sinkd::file {

/// Keeps the files and the ledger in step with the disk.
class Tracker {
 public:
  Tracker(const Options& options, Clock clock) : options_(&options), clock_(std::move(clock)) {}

  Watcher& watcher() { return watcher_; }
  Ledger& ledger() { return ledger_; }
  FileSet& files() { return files_; }

  /// The options have changed.
  void reconsider() { stale_ = true; }
  Result<> open(const Progress& progress);
  void close();
  [[nodiscard]] bool is_open() const { return phase_ == Phase::open; }

  /// Takes in what the watcher has seen, and scans if that is called for and due.
  void poll(Call& call);
  [[nodiscard]] Instant next_scan() const;
  void scan(Depth depth, Call& call);
  /// Applies `max_held`.
  void limit_held(Call& call);

  /// Every file in view has been matched, as far as it can be read.
  [[nodiscard]] bool settled() const { return settled_; }
  [[nodiscard]] const std::optional<Error>& obstacle() const { return obstacle_; }
  [[nodiscard]] const Troubles& troubles() const { return troubles_; }
  [[nodiscard]] const std::vector<Glob>& idle_globs() const { return listing_.idle_globs; }
  /// Hands over the losses found since the last report.
  Health report();

 private:
  void take_events();
  Listing look(Call& call);
  void match(Call& call);
  std::set<std::string> families_in_flux(Call& call);
  bool stock_is_due(bool stirred, Instant now);
  void take_stock();
  Health measure();

  const Options* options_;
  Clock clock_;
  Watcher watcher_;
  Folders folders_{watcher_};
  Ledger ledger_;
  FileSet files_{ledger_, watcher_};
  Listing listing_;
  Phase phase_ = Phase::unopened;

  bool stale_ = true;  ///< The listing is known to be out of date.
  bool names_changed_ = false;
  bool overflowed_ = false;
  bool settled_ = false;
  Instant scanned_;
  Instant stirred_;
  Instant stocked_;
  Duration pause_{};  ///< The least time from one scan to the next.

  std::optional<Error> obstacle_;
  Troubles troubles_;
  std::optional<Health> health_;  ///< Without the losses.
  std::vector<Loss> losses_;
};

}  // namespace sinkd::file
