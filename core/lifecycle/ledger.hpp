#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/lifecycle/tally.hpp"
#include "core/model/plan.hpp"
#include "core/model/progress.hpp"

namespace sinkd {

/// When a cluster of several daemons gave a job its place. Empty in any other cluster.
struct Epoch {
  std::string board;  ///< The identity of the cluster's log.
  std::uint64_t offset = 0;

  [[nodiscard]] bool compares_with(const Epoch& other) const {
    return !board.empty() && board == other.board;
  }
  bool operator==(const Epoch&) const = default;
};

/// One run of one daemon.
struct Owner {
  std::string run;          ///< Random.
  std::string machine;      ///< Empty where the host has no machine id.
  std::string description;  ///< For people: the node, host, process and state folder.
  std::string state_dir;    ///< Where it can be asked,
  std::string view;         ///< by a daemon that has this same view of the file system.
  Epoch epoch;
};

/// When a job, or one of its tables, last began again.
struct Restart {
  WallTime at;
  Start start = Start::beginning;
};

/// A job's whole progress: its own entries under `job/`, and its connectors' under their prefixes.
class Ledger {
 public:
  static constexpr int format_version = 1;
  static constexpr std::string_view source_prefix = "source/";
  static constexpr std::string_view destination_prefix = "destination/";

  Ledger() = default;
  explicit Ledger(Progress entries);

  [[nodiscard]] Progress source() const { return section(entries_, source_prefix); }
  [[nodiscard]] Progress destination() const { return section(entries_, destination_prefix); }
  [[nodiscard]] std::optional<Owner> owner() const;
  [[nodiscard]] bool hydrated() const;
  /// There is no going on from here, as after a load that has finished: the next run begins again.
  /// A daemon forgets its witness when it sees a load finish. If it has one still, the run was
  /// stopped at the last moment, and the next only has to say that all is there.
  [[nodiscard]] bool spent(std::uint64_t witnessed) const;
  /// Of the stream's last run that has committed.
  [[nodiscard]] std::string run_id() const;
  [[nodiscard]] Tally tally() const;
  /// Rises with each reset.
  [[nodiscard]] std::uint64_t generation() const;
  [[nodiscard]] std::optional<Restart> restart_of(std::string_view table) const;
  /// In a cluster of several daemons, the job once had this `from`, and has had another since.
  [[nodiscard]] bool has_left_behind(const JobPlan& plan) const;
  /// A checksum of all other entries, so it changes with each commit.
  [[nodiscard]] std::string seal() const;

  /// Fails where going on from here would lose or repeat data.
  /// `witnessed` is the last generation that this daemon has seen committed, or 0.
  [[nodiscard]] Result<> admit(const JobPlan& plan, std::uint64_t witnessed) const;
  /// Fails if entries have changed or gone missing.
  [[nodiscard]] Result<> verify_seal(const JobPlan& plan) const;

  // Each of these changes the ledger at once, and adds to what `take_changes` returns.
  /// The run and its tally stay.
  void start_over(std::uint64_t witnessed);
  /// Fails if neither connector remembers the table.
  Result<> forget_table(const JobPlan& plan, std::string_view table);
  /// So that `sinkd verify` can tell what came before from what is repeated.
  void note_reset(const Reset& reset, WallTime now);
  void claim(const JobPlan& plan, const Owner& owner);
  void mark_hydrated();
  void mark_spent();
  /// Another run than the last starts a new tally.
  void join_run(const std::string& id);
  void count(const Tally& more);
  void record(const Delta& delta, std::string_view prefix);

  [[nodiscard]] bool changed() const { return !changes_.empty(); }
  /// The sealed delta to commit; empty if nothing has changed.
  Delta take_changes();

 private:
  [[nodiscard]] Result<> fits(const JobPlan& plan, std::uint64_t witnessed) const;
  [[nodiscard]] std::string text(std::string_view key) const;
  void put(const std::string& key, const std::optional<std::string>& value);

  Progress entries_;
  Delta changes_;
  std::uint64_t checksum_ = 0;
};

}  // namespace sinkd
