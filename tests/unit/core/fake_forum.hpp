#pragma once

#include "core/model/forum.hpp"
#include "tests/unit/core/manual_loop.hpp"

namespace sinkd {

/// A coordinator with a compacted log. It outlives any daemon.
struct FakeForum {
  static constexpr Duration session_timeout = std::chrono::seconds(6);

  /// The way there from one node.
  ForumPlan plan(const std::string& node);
  void append(Post post) { log.push_back({.offset = next_offset++, .post = std::move(post)}); }
  /// Keeps only the last post of each key. A reader that is behind misses the others.
  void compact();
  void recreate();

  ManualLoop& loop;
  std::vector<ForumReader::Notice> log;
  std::uint64_t next_offset = 0;
  int recreations = 0;
  std::map<std::string, Instant> heard_at;  ///< By member.
  std::set<std::string> cut_off;            ///< Nodes.
  /// Says whether to lose a write, or else its answer.
  std::function<bool()> loses = [] { return false; };
};

}  // namespace sinkd
