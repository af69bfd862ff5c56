#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "config/configuration.hpp"
#include "daemon/service/scrubber.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
namespace details {
class thread_pool;  // NOLINT(readability-identifier-naming)
}
}  // namespace spdlog

namespace sinkd {

struct LogEntry {
  WallTime time;
  LogLevel level = LogLevel::info;
  std::string job;    ///< Empty for the daemon's own lines.
  std::string state;  ///< The job's, if the line tells of a new one.
  std::string message;
};

std::string_view name_of(LogLevel level);
std::optional<LogLevel> log_level_named(std::string_view name);

/// One line of the text format, from its parts.
std::string log_line(std::string_view time, std::string_view level, std::string_view job,
                     std::string_view message);

/// Whether its file could be opened without waiting. It makes none.
Result<> check_log(const config::LogSettings& settings);

/// The daemon's log: the journal or else standard error, and an optional file.
/// Thread-safe, and it never blocks: if the output does, the oldest lines are not written.
class Logbook {
 public:
  explicit Logbook(const Scrubber& scrubber);

  /// On failure the earlier settings stay.
  Result<> configure(const config::LogSettings& settings);
  [[nodiscard]] Log log_for(const std::string& job);
  [[nodiscard]] Log log_of_change(const std::string& job, std::string_view state);
  /// It gets each line from now on, on the thread that writes it, and must not block.
  void copy_to(std::function<void(const LogEntry&)> reader);
  /// Waits a moment for the output to catch up.
  void drain() const;

 private:
  void write(const std::string& job, const std::string& state, LogLevel level,
             std::string_view message);

  const Scrubber& scrubber_;
  std::shared_ptr<spdlog::details::thread_pool> writer_;
  mutable std::mutex mutex_;
  config::LogSettings settings_;
  std::shared_ptr<spdlog::logger> logger_;
  std::shared_ptr<spdlog::logger> journal_;
  std::function<void(const LogEntry&)> reader_ = [](const LogEntry&) {};
};

}  // namespace sinkd
