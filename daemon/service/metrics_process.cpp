#include "daemon/service/metrics_process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace sinkd {
namespace {

const WallTime started_at = std::chrono::floor<Duration>(std::chrono::system_clock::now());

std::chrono::microseconds cpu_time() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/// With no descriptor to spare there is no figure, which is better than a false one.
void add_count(MetricsText& text, std::string name, std::string_view help, const char* folder) {
  std::error_code failure;
  std::uint64_t entries = 0;
  for (std::filesystem::directory_iterator entry(folder, failure); entry != end(entry);
       entry.increment(failure)) {
    ++entries;
  }
  if (!failure) {
    text.single(std::move(name), help, entries);
  }
}

void add_memory(MetricsText& text) {
  const auto page_bytes = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  if (std::ifstream("/proc/self/statm") >> mapped >> resident) {
    text.single("process_resident_memory_bytes", "Resident memory.", resident * page_bytes);
    text.single("process_virtual_memory_bytes", "Virtual memory.", mapped * page_bytes);
  }
}

}  // namespace

void add_process_metrics(MetricsText& text) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  text.single("process_start_time_seconds", "When the process started.", started_at);
  text.single("process_cpu_seconds_total", "User and system CPU time.", cpu_time());
  add_memory(text);
  add_count(text, "process_threads", "Threads.", "/proc/self/task");
  add_count(text, "process_open_fds", "Open file descriptors.", "/proc/self/fd");
  text.single("process_max_fds", "The limit on open file descriptors.", descriptors.rlim_cur);
}

}  // namespace sinkd
