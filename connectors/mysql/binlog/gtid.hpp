#pragma once

#include <map>

#include "connectors/mysql/binlog/event.hpp"

namespace sinkd::mysql {

/// What opens a transaction in the binlog.
struct Gtid {
  static Result<Gtid> read(const Event& event);

  /// Empty if it is anonymous.
  [[nodiscard]] std::string text() const;

  std::string source;  ///< MySQL's `UUID` or `UUID:TAG`; MariaDB's `DOMAIN-SERVER`.
  std::uint64_t number = 0;
  bool is_mariadb = false;
  bool begins = false;  ///< It stands for BEGIN. Otherwise one follows, or else a lone statement.
  std::int64_t unix_microseconds = 0;
};

/// The transactions up to some point: all of MySQL's, or MariaDB's last in each domain.
class GtidSet {
 public:
  /// As either server prints it.
  static GtidSet parse(std::string_view text);

  void add(const Gtid& gtid);
  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] std::string text() const;
  /// For MySQL's COM_BINLOG_DUMP_GTID.
  [[nodiscard]] std::string encoded() const;
  /// `executed` is MySQL's `gtid_executed`, or MariaDB's `gtid_binlog_state`.
  [[nodiscard]] bool is_within(const GtidSet& executed) const;
  /// Whether nothing that this one lacks is among those before the oldest file of a binlog.
  [[nodiscard]] bool has_passed(const GtidSet& purged) const;

 private:
  using Runs = std::map<std::uint64_t, std::uint64_t>;  ///< From each first number to the last.

  std::map<std::string, Runs> runs_;  ///< By Gtid::source.
};

}  // namespace sinkd::mysql
