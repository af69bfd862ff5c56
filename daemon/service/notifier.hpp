#pragma once

#include "core/supervisor/supervisor.hpp"

namespace sinkd {

/// Tells systemd, if that started the daemon, how it is. The watchdog is fed by the loop's timer,
/// and whatever the jobs do: a restart would not mend a stall, and would drop held log files.
class Notifier {
 public:
  Notifier(Surroundings& around, const Supervisor& supervisor);

  /// The configuration is in force: at first, or after a reload, whether or not that failed.
  void ready();
  void reloading();
  void stopping();

  /// Why the daemon cannot start. Needs no loop.
  static void report_failure(std::string_view cause);

 private:
  void tick();
  void send(std::string assignments);
  [[nodiscard]] std::string status() const;

  Surroundings& around_;
  const Supervisor& supervisor_;
  std::unique_ptr<Lane> lane_;  ///< Sending blocks while systemd does not read.
  std::optional<Duration> watchdog_;
  std::string told_;
  int unsent_ = 0;
  bool stopping_ = false;
  Timer timer_;
};

}  // namespace sinkd
