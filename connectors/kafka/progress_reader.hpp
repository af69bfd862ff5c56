#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/settings.hpp"
#include "core/model/call.hpp"
#include "core/model/plan.hpp"

namespace sinkd::kafka {

/// Reads the progress topic for all the jobs of one connection. One caller at a time makes a pass
/// over the topic, on behalf of all who were waiting when it began. Between passes there is no
/// consumer, thread or cache. Any thread may call it.
class ProgressReader {
 public:
  explicit ProgressReader(const Connection& connection) : connection_(connection) {}

  /// What the job has committed, at least up to offset `end`. No transaction may be open before
  /// `end`, so that one job's wait never becomes another's.
  Result<Progress> read(const JobContext& job, std::int64_t end, Call& call);

 private:
  struct Request {
    std::string job;
    std::int64_t end = 0;
    std::optional<Progress> record_values;
  };
  using Requests = std::vector<std::shared_ptr<Request>>;

  /// Makes one pass, during which it lets go of the lock.
  Result<> serve_all(std::unique_lock<std::mutex>& lock, const Log& log, Call& call);

  const Connection& connection_;
  std::mutex mutex_;
  std::condition_variable_any pass_ended_;
  Requests waiting_;
  bool passing_ = false;
  std::atomic<std::int64_t> position_ = 0;  ///< Of the pass, so that those who wait see it move.
};

}  // namespace sinkd::kafka
