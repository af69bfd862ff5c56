#include "daemon/service/host.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "core/model/text.hpp"
#include "daemon/http/client.hpp"
#include "daemon/service/state_folder.hpp"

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

/// Two processes that share this mean the same thing by a path.
std::string view_of_files() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code hidden;
  return boot + " " + std::filesystem::read_symlink("/proc/self/ns/mnt", hidden).string();
}

Presence ask_neighbour(const Owner& self, const Owner& other, const std::string& job,
                       Duration patience) {
  if (other.view != self.view) {
    return Presence::unknown;
  }
  if (other.state_dir == self.state_dir) {
    return Presence::gone;  // A folder has one daemon.
  }
  for (const char* kind : {"sinks", "streams"}) {
    const auto answer =
        http::send(socket_path(other.state_dir), {.method = "GET", .path = {kind, job}}, patience);
    if (!answer) {
      return http::means_not_running(answer.error()) ? Presence::gone : Presence::unknown;
    }
    boost::json::error_code missing;
    const boost::json::value* replica = answer->body.find_pointer("/replica_id", missing);
    const boost::json::value* kept_here = answer->body.find_pointer("/kept_here", missing);
    if (replica != nullptr && replica->is_string() &&
        (kept_here == nullptr || *kept_here == true)) {
      return Presence::running_it;
    }
  }
  return Presence::gone;
}

}  // namespace

Host this_host(const config::Configuration& configuration, const Remembered& remembered,
               Logbook& logbook) {
  const std::string node = configuration.node.value_or(remembered.node.value_or(host_name()));
  std::random_device random;
  const std::string state_dir = printable(configuration.state_dir.string());
  const Owner self{.run = fmt::format("{:08x}{:08x}", random(), random()),
                   .machine = machine_id(),
                   .description = fmt::format("node {}, host {}, process {}, state folder {}", node,
                                              host_name(), getpid(), state_dir),
                   .state_dir = state_dir,
                   .view = view_of_files()};
  return {.node = node,
          .self = self,
          .scratch_dir = configuration.state_dir,
          .memory = MemoryBudget(memory_budget_bytes),
          .log_for = std::bind_front(&Logbook::log_for, &logbook),
          .log_of_change = std::bind_front(&Logbook::log_of_change, &logbook),
          .ask = std::bind_front(ask_neighbour, self)};
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace sinkd
