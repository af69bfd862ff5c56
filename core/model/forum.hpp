#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/call.hpp"
#include "core/model/finding.hpp"
#include "core/model/log.hpp"

// Where the daemons of one cluster meet. Another system keeps the roll of those that are alive, and
// a log that all of them read in one order. Each of the three parts is made, called and destroyed
// on a thread of its own, where it may block; after an error it is simply called again.

namespace sinkd {

/// The log may forget a post once a later one has the same key.
struct Post {
  std::string key;
  std::optional<std::string> value;  ///< None removes the key.
};

/// The members that are alive, by name.
using Roll = std::set<std::string>;

/// One member's place on the roll, which it gives up by being destroyed or falling silent.
class Seat {
 public:
  virtual ~Seat() = default;
  /// Fails unless this member is on it.
  virtual Result<Roll> roll(Call& call) = 0;
};

class ForumReader {
 public:
  struct Notice {
    std::uint64_t offset = 0;
    Post post;
  };
  struct Page {
    /// The log's identity, if this is its first page. All that was read before is then void.
    std::optional<std::string> begins;
    std::vector<Notice> notices;
    std::uint64_t next = 0;  ///< All before this offset has been read.
    bool at_end = false;
  };

  virtual ~ForumReader() = default;
  /// Waits a fraction of a second for news.
  virtual Result<Page> read(Call& call) = 0;
};

class ForumWriter {
 public:
  virtual ~ForumWriter() = default;
  /// Returns the offset after the last. After an error, any of them may be in the log.
  virtual Result<std::uint64_t> write(const std::vector<Post>& posts, Call& call) = 0;
};

/// A checked `coordination`. Making a part cannot fail or block.
struct ForumPlan {
  std::function<std::unique_ptr<Seat>(const std::string& member, const Log&)> seat;
  std::function<std::unique_ptr<ForumReader>(const Log&)> reader;
  std::function<std::unique_ptr<ForumWriter>(const Log&)> writer;
  /// Tests each prerequisite, and changes nothing.
  std::function<Findings(Call&)> check;
  Findings notes;          ///< What `check` says even with nothing to reach.
  std::size_t digest = 0;  ///< Of its connection's settings.
};

/// By cluster.
using ForumPlans = std::map<std::string, ForumPlan>;

}  // namespace sinkd
