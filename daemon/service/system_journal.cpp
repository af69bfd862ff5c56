#include "daemon/service/system_journal.hpp"

#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <array>
#include <ranges>

namespace sinkd {
namespace {

constexpr std::array priorities{LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
constexpr std::string_view state_change_id = "b1d5c0e2a7f34e6c9d48f3a15c7e20b9";

class JournalOutput final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    std::string lines(message.payload.begin(), message.payload.end());
    std::vector<iovec> fields;
    for (const auto line : std::views::split(lines, '\n')) {
      fields.push_back({.iov_base = line.data(), .iov_len = line.size()});
    }
    sd_journal_sendv(fields.data(), static_cast<int>(fields.size()));
  }
  void flush_() override {}
};

}  // namespace

bool stderr_is_the_journal() {
  const char* stream = secure_getenv("JOURNAL_STREAM");
  struct stat output{};
  return stream != nullptr && fstat(STDERR_FILENO, &output) == 0 &&
         fmt::format("{}:{}", output.st_dev, output.st_ino) == stream;
}

std::string journal_fields(const LogEntry& entry) {
  std::string fields = fmt::format("PRIORITY={}\nSYSLOG_IDENTIFIER=sinkd\nMESSAGE=",
                                   priorities.at(std::to_underlying(entry.level)));
  if (entry.job.empty()) {
    return fields + entry.message;
  }
  fields += fmt::format("{0}: {1}\nSINK={0}", entry.job, entry.message);
  if (!entry.state.empty()) {
    fields += fmt::format("\nSINK_STATE={}\nMESSAGE_ID={}", entry.state, state_change_id);
  }
  return fields;
}

std::shared_ptr<spdlog::sinks::sink> make_journal_output() {
  return std::make_shared<JournalOutput>();
}

}  // namespace sinkd
