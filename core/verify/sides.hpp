#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "core/verify/imprint.hpp"
#include "core/verify/report.hpp"

namespace sinkd::verify {

/// How far a round has come. Any thread may look.
struct Meter {
  std::atomic<int> round = 0;
  std::atomic<bool> waits = false;  ///< For the job to catch up.
  std::atomic<std::uint64_t> source_records = 0;
  std::atomic<std::uint64_t> source_records_estimated = 0;
  std::atomic<std::uint64_t> destination_records = 0;
};

/// One table, in one round.
struct Account {
  [[nodiscard]] bool holds_lines() const { return table->system.empty(); }
  void leave_uncompared(std::string_view why, std::uint64_t count);

  TableRef table;
  Holding holding;
  bool is_wanted = true;
  WallTime begun_at;  ///< Older records are from before a reset.

  std::string may_lack;  ///< See Register.
  std::string may_exceed;
  bool is_truncated = false;
  std::uint64_t truncated_at = 0;
  TableReport report;  ///< Without its differences.
};

/// One file of a log.
struct LogFile {
  std::string path;
  std::uint64_t lane = 0;  ///< The hash of its path as the destination has it; 0 if that has none.
  Rereading::Standing standing;
};

/// In the rank of a source's line that the job has not yet committed.
inline constexpr std::uint64_t pending_flag = 1ULL << 63;

/// What the two sides hold, as imprints. Rows are ranked by key, then oldest first. Lines are
/// ranked by place, then by content, then newest first, with those that are pending last.
class Sides final : private Register {
 public:
  Sides(std::vector<Account> tables, Audit& audit, const Scratch& scratch, bool labels,
        Meter& meter);

  // These two may run at once.
  Result<> read_source(Rereading& source, Call& call);
  Result<> read_destination(Call& call) { return audit_.scan(*this, call); }

  std::vector<Account> accounts;
  std::vector<LogFile> files;  ///< In the order of reading.
  Sorter expected;
  Sorter found;

 private:
  void expect(const Rereading& source, const Batch& batch);
  std::size_t file_of(const Rereading& source, const Origin& origin, const Holding& holding,
                      std::span<const Kept> values);
  [[nodiscard]] std::string label_of(std::size_t table, std::span<const Kept> values) const;

  [[nodiscard]] bool wants(std::size_t table) const override { return accounts[table].is_wanted; }
  void add(std::size_t table, const Held& record) override;
  void add_stray(std::size_t table, std::string_view place) override;
  void pass_over(std::size_t table, std::string_view why) override;
  void may_lack(std::size_t table, std::string_view why) override;
  void may_exceed(std::size_t table, std::string_view why) override;
  void remark(std::size_t table, std::string_view text) override;

  Audit& audit_;
  bool labels_;
  Meter& meter_;
  std::vector<std::uint64_t> seeds_;  ///< Of each table's hashes.

  // Only for the source:
  std::map<std::string, std::size_t> tables_by_name_;
  std::map<std::string, std::size_t> files_by_id_;
  std::uint64_t lines_left_ = pending_flag - 1;
  Digester source_digester_;

  alignas(64) Digester destination_digester_;
};

/// In the rank of a stray record, which nothing in the source matches.
inline constexpr std::uint64_t stray_tie = 1;

}  // namespace sinkd::verify
