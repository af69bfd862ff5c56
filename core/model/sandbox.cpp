#include "core/model/sandbox.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <ranges>
#include <sstream>

#include "core/model/text.hpp"

namespace sinkd {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

/// A shell or a CI job may be in a unit's control group too, but is not what the unit started.
std::string unit_of_this_process() {
  if (variable("SYSTEMD_EXEC_PID") != std::to_string(getpid())) {
    return "";
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.ends_with(".service")) {
      return line.substr(line.rfind('/') + 1);
    }
  }
  return "";
}

/// The kernel writes a space as `\040`.
std::string unescaped(std::string field) {
  for (auto at = field.find('\\'); at != std::string::npos; at = field.find('\\', at + 1)) {
    field.replace(at, 4, 1, static_cast<char>(std::stoi(field.substr(at + 1, 3), nullptr, 8)));
  }
  return field;
}

/// Unlike `weakly_canonical`, this follows a link whose target is out of sight.
fs::path followed(const fs::path& path, int links_left = 40) {
  fs::path reached;
  for (const fs::path& part : path) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(reached / part, not_a_link);
    if (!not_a_link && links_left > 0) {
      reached = followed(reached / target, links_left - 1);
      links_left /= 2;  // Links that name each other several times must not multiply.
    } else {
      reached /= part;
    }
  }
  return reached.lexically_normal();
}

bool is_plain(const std::string& word) {
  return std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/._-").contains(static_cast<char>(letter));
  });
}

/// `written` has how to write each character that may not stand for itself between the quotes.
std::string quoted(const std::string& word, char quote,
                   const std::map<char, std::string_view>& written) {
  std::string text;
  for (const char letter : word) {
    text += written.contains(letter) ? written.at(letter) : std::string_view(&letter, 1);
  }
  return is_plain(word) ? word : printable(quote + text + quote);
}

std::string for_a_unit(const std::string& word) {
  return quoted(word, '"', {{'"', R"(\")"}, {'\\', R"(\\)"}, {'%', "%%"}});
}

std::string for_a_shell(const std::string& word) {
  return quoted(word, '\'', {{'\'', R"('\'')"}});
}

/// What the folder itself lacks, as the start of a fix. Its rights are tested before its mount.
std::string preparation_of(const fs::path& folder) {
  const int error = access(folder.c_str(), W_OK | X_OK) == 0 ? 0 : errno;
  if (error == ENOENT) {
    return fmt::format("make the folder with `install -d -o {} -g {} {}`, ", variable("USER"),
                       variable("USER"), for_a_shell(folder));
  }
  return error == EACCES ? fmt::format("let the user {} write in it, ", variable("USER")) : "";
}

/// The group that may read the first part of the path that we may not. Never root's.
std::optional<std::string> group_that_reads(const fs::path& path) {
  struct stat status{};
  fs::path closed = followed(path);
  while (stat(closed.c_str(), &status) != 0 && closed.has_relative_path()) {
    closed = closed.parent_path();
  }
  group entry{};
  group* found = nullptr;
  std::vector<char> room(1 << 16);
  getgrgid_r(status.st_gid, &entry, room.data(), room.size(), &found);
  if ((status.st_mode & S_IRGRP) == 0 || status.st_gid == 0 || found == nullptr ||
      group_member(status.st_gid) != 0) {
    return std::nullopt;
  }
  return printable(entry.gr_name);
}

}  // namespace

std::string Sandbox::Barrier::hint() const {
  std::string sentence = fmt::format("{}: {}.", cause, fix);
  sentence.front() = static_cast<char>(std::toupper(sentence.front()));
  return sentence;
}

Sandbox Sandbox::of_this_process() {
  std::string unit = unit_of_this_process();
  if (unit.empty()) {
    return {};
  }
  std::ifstream mounts("/proc/self/mountinfo");
  return {std::move(unit), mounts};
}

Sandbox::Sandbox(std::string unit, std::istream& mounts) : unit_(std::move(unit)) {
  for (std::string line; std::getline(mounts, line);) {
    std::string skipped;
    std::string source;
    std::string point;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> source >> point >> options;
    const std::string file_system_options = line.substr(line.rfind(' ') + 1);
    mounts_.push_back(
        {.source = source,
         .point = unescaped(point),
         .made_read_only = options.starts_with("ro") && file_system_options.starts_with("rw")});
  }
}

std::optional<Sandbox::Barrier> Sandbox::hides(const fs::path& path) const {
  const Mount mount = mount_of(path);
  const auto barrier = [&](std::string_view by, const std::vector<std::string>& settings) {
    return Barrier{.cause = fmt::format("the sandbox of {} hides {} ({})", unit_,
                                        printable(mount.point.native()), by),
                   .fix = drop_in(settings)};
  };
  const auto is_one_of = [&](std::initializer_list<fs::path> points) {
    return std::ranges::count(points, mount.point) > 0;
  };
  if (is_one_of({"/tmp", "/var/tmp"}) && mount.source.contains("/systemd-private-")) {
    // They must stay writable: SQLite sorts there, and Kerberos keeps its tickets there.
    return barrier("PrivateTmp=", {"PrivateTmp=no", "ReadWritePaths=/tmp /var/tmp"});
  }
  if (!mount.source.contains("/inaccessible/") || is_one_of({"/run/credentials"})) {
    return std::nullopt;
  }
  return is_one_of({"/home", "/root", "/run/user"})
             ? barrier("ProtectHome=", {"ProtectHome=read-only"})
             : barrier("InaccessiblePaths=", {"InaccessiblePaths="});
}

std::optional<Sandbox::Barrier> Sandbox::forbids_writing(const fs::path& folder) const {
  if (std::optional<Barrier> hidden = hides(folder)) {
    return hidden;
  }
  // The host has read-only mounts of its own, but only ProtectSystem=strict makes one of the root.
  if (!mount_of(folder).made_read_only || !mount_of("/").made_read_only) {
    return std::nullopt;
  }
  // With the dash, a folder that is gone stalls its own job instead of failing the whole unit.
  return Barrier{.cause = fmt::format("the sandbox of {} makes {} read-only (ProtectSystem=)",
                                      unit_, printable(folder.native())),
                 .fix = preparation_of(folder) +
                        drop_in({"ReadWritePaths=" + for_a_unit("-" + folder.native())})};
}

std::vector<std::string> Sandbox::ways_to_read(const fs::path& path) const {
  if (unit_.empty() || faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0 ||
      errno != EACCES) {
    return {};
  }
  if (const std::optional<Barrier> hidden = hides(path)) {
    return {hidden->hint()};
  }
  std::vector<std::string> hints;
  if (const std::optional<std::string> name = group_that_reads(path)) {
    hints.push_back(fmt::format("To put {} in the group {}, {}.", unit_, *name,
                                drop_in({"SupplementaryGroups=" + *name})));
  }
  hints.push_back(fmt::format("To let {} read every file on this host, {}.", unit_,
                              drop_in({"CapabilityBoundingSet=CAP_DAC_READ_SEARCH",
                                       "AmbientCapabilities=CAP_DAC_READ_SEARCH"})));
  return hints;
}

std::string Sandbox::drop_in(const std::vector<std::string>& settings) const {
  return fmt::format(
      "run `systemctl edit {}`, add the lines `[Service]` `{}`, and restart the unit", unit_,
      fmt::join(settings, "` `"));
}

/// A mount is listed after those that it covers.
Sandbox::Mount Sandbox::mount_of(const fs::path& path) const {
  const fs::path real = mounts_.empty() ? path : followed(path);
  for (const Mount& mount : std::views::reverse(mounts_)) {
    if (std::ranges::mismatch(mount.point, real).in1 == mount.point.end()) {
      return mount;
    }
  }
  return {};
}

}  // namespace sinkd
