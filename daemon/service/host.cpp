#include "daemon/service/host.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "core/model/text.hpp"

namespace sinkd {
namespace {

constexpr std::size_t memory_budget_bytes = 24 << 20;

std::string host_name() {
  utsname system{};
  uname(&system);
  return printable(static_cast<const char*>(system.nodename));
}

/// Half of it: machine-id(5) asks that the whole never leave the host.
std::string machine_id() {
  constexpr std::size_t whole = 32;
  std::string id;
  std::ifstream("/etc/machine-id") >> id;
  return id.size() == whole ? id.substr(0, whole / 2) : "";
}

}  // namespace

Host this_host(const config::Configuration& configuration, const Remembered& remembered,
               Logbook& logbook) {
  const std::string node = configuration.node.value_or(remembered.node.value_or(host_name()));
  std::random_device random;
  return {.node = node,
          .self = {.run = fmt::format("{:08x}{:08x}", random(), random()),
                   .machine = machine_id(),
                   .description = fmt::format("node {}, host {}, process {}, state folder {}", node,
                                              host_name(), getpid(),
                                              printable(configuration.state_dir.string()))},
          .memory = MemoryBudget(memory_budget_bytes),
          .log_for = std::bind_front(&Logbook::log_for, &logbook)};
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace sinkd
