#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace sinkd {

/// What a systemd unit keeps from its process, and the drop-in that gives it back. It has nothing
/// to say of a process that no unit started, or of a path that the unit leaves alone.
class Sandbox {
 public:
  struct Barrier {
    std::string cause;  ///< A clause: "the sandbox of sinkd.service hides /tmp (PrivateTmp=)".
    std::string fix;    ///< A clause too, with the drop-in.

    [[nodiscard]] std::string hint() const;
  };

  /// With the mounts as they are now.
  static Sandbox of_this_process();
  /// `mounts` reads like /proc/self/mountinfo.
  Sandbox(std::string unit, std::istream& mounts);

  /// Empty if no unit started this process.
  [[nodiscard]] const std::string& unit() const { return unit_; }

  [[nodiscard]] std::optional<Barrier> hides(const std::filesystem::path& path) const;
  /// Ask before writing, not after a failure: a write to a private /tmp succeeds, and is deleted
  /// when the unit stops.
  [[nodiscard]] std::optional<Barrier> forbids_writing(const std::filesystem::path& folder) const;
  /// Hints, if the unit's user may not read it.
  [[nodiscard]] std::vector<std::string> ways_to_read(const std::filesystem::path& path) const;

  /// How to add these settings to the unit, as a clause.
  [[nodiscard]] std::string drop_in(const std::vector<std::string>& settings) const;

 private:
  struct Mount {
    std::string source;  ///< The folder of its file system that it shows.
    std::filesystem::path point;
    bool made_read_only = false;  ///< Though its file system can be written.
  };

  Sandbox() = default;
  [[nodiscard]] Mount mount_of(const std::filesystem::path& path) const;

  std::string unit_;
  std::vector<Mount> mounts_;
};

}  // namespace sinkd
