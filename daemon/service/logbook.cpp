#include "daemon/service/logbook.hpp"

#include <fcntl.h>
#include <spdlog/async.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <boost/json/serialize.hpp>

#include "config/scalars.hpp"
#include "core/store/records.hpp"
#include "daemon/service/rows.hpp"
#include "daemon/service/system_journal.hpp"

namespace sinkd {
namespace {

constexpr std::array<std::string_view, 4> level_names{"debug", "info", "warning", "error"};
constexpr std::size_t file_bytes = 10 << 20;
constexpr std::size_t old_files = 4;
constexpr std::size_t waiting_lines = 2000;

std::shared_ptr<spdlog::logger> logger_to(
    const std::vector<spdlog::sink_ptr>& outputs,
    const std::shared_ptr<spdlog::details::thread_pool>& writer) {
  auto logger =
      std::make_shared<spdlog::async_logger>("sinkd", outputs.begin(), outputs.end(), writer,
                                             spdlog::async_overflow_policy::overrun_oldest);
  logger->set_pattern("%v");
  logger->flush_on(spdlog::level::info);
  return logger;
}

std::unexpected<Error> unusable_file(std::string_view why) {
  return fail({.system = "sinkd",
               .cause = fmt::format("log.file: {}", why),
               .hints = {"Name a file that the daemon's user may write."}});
}

}  // namespace

Result<> check_log(const config::LogSettings& settings) {
  if (!settings.file) {
    return {};
  }
  const int file = open(settings.file->c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (file >= 0) {
    close(file);
    return {};
  }
  // Missing folders are made.
  for (std::filesystem::path folder = *settings.file; errno == ENOENT;) {
    folder = folder.parent_path();
    if (access(folder.c_str(), W_OK | X_OK) == 0) {
      return {};
    }
  }
  return unusable_file(fmt::format("cannot open {}: {}", settings.file->string(),
                                   std::generic_category().message(errno)));
}

std::string_view name_of(LogLevel level) {
  return level_names.at(std::to_underlying(level));
}

std::optional<LogLevel> log_level_named(std::string_view name) {
  const std::string lower = config::lower_case(name);
  const auto* found = std::ranges::find(level_names, lower == "warn" ? "warning" : lower);
  if (found == level_names.end()) {
    return std::nullopt;
  }
  return static_cast<LogLevel>(found - level_names.begin());
}

std::string log_line(std::string_view time, std::string_view level, std::string_view job,
                     std::string_view message) {
  return fmt::format("{} {:<7} {}{}{}", time, level, job, job.empty() ? "" : ": ", message);
}

Logbook::Logbook(const Scrubber& scrubber)
    : scrubber_(scrubber),
      writer_(std::make_shared<spdlog::details::thread_pool>(waiting_lines, 1)) {}

Result<> Logbook::configure(const config::LogSettings& settings) {
  if (Result<> usable = check_log(settings); !usable) {
    return usable;
  }
  std::vector<spdlog::sink_ptr> outputs;
  std::shared_ptr<spdlog::logger> journal;
  if (stderr_is_the_journal()) {
    journal = logger_to({make_journal_output()}, writer_);
  } else {
    outputs.push_back(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  }
  try {
    if (settings.file) {
      outputs.push_back(std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
          settings.file->string(), file_bytes, old_files));
    }
  } catch (const spdlog::spdlog_ex& refused) {
    return unusable_file(refused.what());
  }
  const std::scoped_lock lock(mutex_);
  settings_ = settings;
  logger_ = logger_to(outputs, writer_);
  journal_ = std::move(journal);
  return {};
}

Log Logbook::log_for(const std::string& job) {
  return log_of_change(job, "");
}

Log Logbook::log_of_change(const std::string& job, std::string_view state) {
  return std::bind_front(&Logbook::write, this, job, std::string(state));
}

void Logbook::copy_to(std::function<void(const LogEntry&)> reader) {
  const std::scoped_lock lock(mutex_);
  reader_ = std::move(reader);
}

void Logbook::drain() const {
  constexpr Duration patience{250};
  const Instant deadline = std::chrono::steady_clock::now() + patience;
  if (const std::scoped_lock lock(mutex_); logger_) {
    logger_->flush();  // Once this has left the queue, the last line is written.
  }
  while (writer_->queue_size() > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(Duration(1));
  }
}

void Logbook::write(const std::string& job, const std::string& state, LogLevel level,
                    std::string_view message) {
  const std::scoped_lock lock(mutex_);
  if (level < settings_.level) {
    return;
  }
  const LogEntry entry{.time = std::chrono::floor<Duration>(std::chrono::system_clock::now()),
                       .level = level,
                       .job = job,
                       .state = state,
                       .message = scrubber_.scrub(message)};
  reader_(entry);
  if (journal_) {
    journal_->info(journal_fields(entry));
  }
  if (logger_) {
    logger_->info(settings_.format == config::LogFormat::json
                      ? boost::json::serialize(log_row(entry))
                      : log_line(time_text(entry.time), name_of(level), job, entry.message));
  }
}

}  // namespace sinkd
