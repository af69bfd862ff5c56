#pragma once

#include <variant>

#include "core/store/records.hpp"

namespace sinkd {

/// What only the daemon that runs a job knows, beyond its record.
struct Glance {
  std::uint64_t rate = 0;  ///< Messages a second.
  std::vector<std::string> warnings;
  std::string activity;
  std::vector<CopyProgress> copies;
  std::uint64_t retained_bytes = 0;
  std::uint64_t uncommitted = 0;  ///< Of a stream's events.
  bool blocked = false;           ///< A record is in a sink's way, which `skip` would reject.
  std::optional<WallTime> caught_up_at;
};

using AnyRecord = std::variant<SinkRecord, StreamRecord>;

/// All that a job's keeper tells the other members, so that they can show it, and take it over.
struct Standing {
  AnyRecord record;  ///< Its number means nothing to them.
  Glance glance;
  std::string fingerprint;  ///< Of the entry with which it last opened, on any member.
  std::string failed_with;  ///< That of the entry with which it has since failed on its keeper.
  bool paused_by_user = false;
  std::uint64_t epoch = 0;
};

}  // namespace sinkd
