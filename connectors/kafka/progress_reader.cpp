#include "connectors/kafka/progress_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "connectors/kafka/admin.hpp"
#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/progress_record.hpp"
#include "connectors/kafka/scan.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

using RecordValuesByJob = std::map<std::string, Progress, std::less<>>;

constexpr std::string_view activity = "reading the progress topic";

void take(const rd_kafka_message_t& message, RecordValuesByJob& jobs) {
  const auto key =
      split_progress_record_key({static_cast<const char*>(message.key), message.key_len});
  const auto job = key ? jobs.find(key->job) : jobs.end();
  if (job == jobs.end()) {
    return;
  }
  if (message.payload == nullptr) {
    job->second.erase(std::string(key->entry));
  } else {
    job->second[std::string(key->entry)].assign(static_cast<char*>(message.payload), message.len);
  }
}

/// Only reaching `end` ends the pass: neither silence nor "end of partition" proves anything.
Result<> pass(const Client& client, std::int64_t end, RecordValuesByJob& jobs,
              std::atomic<std::int64_t>& position, Call& call) {
  const std::string& name = client.connection().progress_topic;
  if (auto described = describe_topics(client, {name}, call); !described) {
    return fail(described.error());
  }
  auto topic = client.topic(name);
  if (!topic) {
    return fail(topic.error());
  }
  Scan scan(client, std::move(*topic));
  const Wait wait(client, call, fmt::format("read the progress topic '{}'", name));
  for (position = 0; position < end;) {
    const MessageHandle message = scan.next(wait.step_ms(20ms));
    std::int64_t reached = 0;
    if (!message) {
      reached = scan.position();
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      reached = message->offset;
    } else if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      take(*message, jobs);
      reached = message->offset + 1;
    } else {
      return fail(passing_error(
          fmt::format("cannot {}: {}", wait.doing(), rd_kafka_message_errstr(message.get()))));
    }
    if (reached > position && !call.stopped()) {
      position = reached;
      call.moved(activity);
    } else if (auto error = wait.over()) {
      return fail(*error);
    }
  }
  return {};
}

}  // namespace

Result<Progress> ProgressReader::read(const JobContext& job, std::int64_t end, Call& call) {
  const auto request = std::make_shared<Request>(job.progress_key, end);
  std::unique_lock lock(mutex_);
  waiting_.push_back(request);
  Result<> fine;
  for (std::int64_t seen = position_; fine && !request->record_values;) {
    if (call.over()) {
      fine = fail(passing_error(fmt::format("{} waiting to read the progress topic '{}'",
                                            call.stopped() ? "stopped while" : "timed out",
                                            connection_.progress_topic)));
    } else if (!passing_) {
      fine = serve_all(lock, job.log, call);
    } else {
      pass_ended_.wait_for(lock, call.stop_token(), std::min<Duration>(call.remaining(), 100ms),
                           [&] { return !passing_ || request->record_values; });
      if (const std::int64_t now_at = position_; std::exchange(seen, now_at) < now_at) {
        call.moved(activity);
      }
    }
  }
  std::erase(waiting_, request);
  if (!fine) {
    return fail(fine.error());
  }
  return decode_progress(std::move(*request->record_values), job.progress_key);
}

Result<> ProgressReader::serve_all(std::unique_lock<std::mutex>& lock, const Log& log, Call& call) {
  Requests requests = waiting_;
  std::erase_if(requests, [](const auto& request) { return request->record_values.has_value(); });
  RecordValuesByJob jobs;
  std::int64_t end = 0;
  for (const auto& request : requests) {
    jobs.try_emplace(request->job);
    end = std::max(end, request->end);
  }
  passing_ = true;
  lock.unlock();
  const Result<> passed = [&]() -> Result<> {
    const auto client = make_scanner(connection_, log, 10ms);
    return client ? pass(**client, end, jobs, position_, call) : fail(client.error());
  }();
  lock.lock();
  passing_ = false;
  pass_ended_.notify_all();
  // After a failure, which may be only this caller's stop, one of the others tries.
  if (passed) {
    for (const auto& request : requests) {
      request->record_values = jobs[request->job];
    }
  }
  return passed;
}

}  // namespace sinkd::kafka
