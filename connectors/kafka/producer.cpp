#include "connectors/kafka/producer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/properties.hpp"
#include "connectors/kafka/transaction_errors.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// librdkafka resumes a transaction call that timed out. Each step is long enough that a busy
/// machine seldom has to, and short enough for a prompt stop.
constexpr Duration transaction_step = 250ms;

const Link::Trouble silent_coordinator{.cause = "the transaction coordinator does not answer"};
const std::optional<Link::Trouble> unacknowledged{
    {.cause = "the cluster answers, but has not acknowledged the records",
     .hints = {"Check that every broker with a replica of the topic is up, and not overloaded"}}};

/// What a queued record takes, with librdkafka's own bookkeeping.
std::size_t memory_of(const rd_kafka_message_t& message) {
  return message.len + message.key_len + 192;
}

std::size_t memory_of(std::span<const rd_kafka_message_t> messages) {
  std::size_t bytes = 0;
  for (const rd_kafka_message_t& message : messages) {
    bytes += memory_of(message);
  }
  return bytes;
}

Client::Options options_for(const Connection& connection, const JobContext& job,
                            const Producer::Shape& shape, Duration timeout) {
  const auto at_most = [&](std::string_view name, auto most) {
    const auto limit = static_cast<std::int64_t>(most);
    const auto chosen = number_in(connection.properties, name).value_or(0);
    return chosen > 0 ? std::min(chosen, limit) : limit;
  };
  // Nothing can outlast its transaction, and librdkafka refuses settings that say otherwise.
  const std::int64_t delivery_ms = at_most("message.timeout.ms", timeout.count());
  const std::int64_t socket_ms =
      at_most("socket.timeout.ms", std::min<Duration>(timeout, 5min).count());
  const std::size_t batch_limit = std::clamp<std::size_t>(shape.batch_limit, 1, usual_size_limit);
  const std::size_t record_limit =
      std::clamp<std::size_t>(shape.record_limit, usual_size_limit, 1'000'000'000);
  // A batch goes when it is full or when `push` says so, hardly ever because it has lingered.
  const std::int64_t linger_ms = std::min<std::int64_t>(delivery_ms * 3 / 4, 900'000);
  Client::Options options{
      .defaults = {{"compression.codec", "lz4"},
                   {"message.max.bytes", std::to_string(record_limit)},
                   {"queue.buffering.max.messages", "0"},
                   {"queue.buffering.max.ms", std::to_string(linger_ms)}},
      .fixed = {{"batch.size", std::to_string(at_most("batch.size", batch_limit))},
                {"message.timeout.ms", std::to_string(delivery_ms)},
                {"socket.timeout.ms", std::to_string(socket_ms)},
                {"transaction.timeout.ms", std::to_string(timeout.count())},
                {"transactional.id", job.progress_key}},
      .log = job.log};
  if (shape.compression) {
    options.fixed["compression.codec"] = *shape.compression;
  }
  return options;
}

/// produce_batch cannot set headers, and producev's macros are not standard C++.
Code produce_with_headers(rd_kafka_t* handle, rd_kafka_topic_t* topic,
                          const rd_kafka_message_t& message, const rd_kafka_headers_t* headers) {
  HeadersHandle copy{rd_kafka_headers_copy(headers)};
  const std::array<rd_kafka_vu_t, 6> fields{
      {{RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
       {RD_KAFKA_VTYPE_PARTITION, {.i32 = message.partition}},
       {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
       {RD_KAFKA_VTYPE_KEY, {.mem = {message.key, message.key_len}}},
       {RD_KAFKA_VTYPE_VALUE, {.mem = {message.payload, message.len}}},
       {RD_KAFKA_VTYPE_HEADERS, {.headers = copy.get()}}}};
  const ErrorHandle error{rd_kafka_produceva(handle, fields.data(), fields.size())};
  if (!error) {
    std::ignore = copy.release();  // The record has taken it.
  }
  return rd_kafka_error_code(error.get());
}

Verdict verdict_of(const ErrorHandle& error) {
  return {.code = rd_kafka_error_code(error.get()), .text = rd_kafka_error_string(error.get())};
}

Verdict verdict_of(Code code) {
  return {.code = code, .text = rd_kafka_err2str(code)};
}

}  // namespace

rd_kafka_message_t make_message(std::int32_t partition, std::string_view key,
                                std::string_view value) {
  return {.partition = partition,
          .payload = const_cast<char*>(value.data()),
          .len = value.size(),
          .key = const_cast<char*>(key.data()),
          .key_len = key.size()};
}

Producer::Producer(const JobContext& job, Shape shape, Inspect inspect, Duration timeout)
    : job_(job),
      shape_(std::move(shape)),
      inspect_(std::move(inspect)),
      timeout_(timeout),
      budget_(job.memory) {}

Result<std::unique_ptr<Producer>> Producer::make(const Connection& connection,
                                                 const JobContext& job, const Shape& shape,
                                                 Inspect inspect) {
  const Duration timeout = transaction_timeout(connection, job.commit_interval);
  std::unique_ptr<Producer> producer{new Producer(job, shape, std::move(inspect), timeout)};
  Client::Options options = options_for(connection, job, shape, timeout);
  options.on_delivery = [self = producer.get()](const auto& message) {
    self->on_delivery(message);
  };
  auto client = Client::make(connection, std::move(options));
  if (!client) {
    return fail(client.error());
  }
  producer->client_ = std::move(*client);
  return producer;
}

Producer::~Producer() {
  // Only a courtesy: until it is aborted, fenced or timed out, the transaction holds up readers.
  if (begun_ && client_->link().connected_broker()) {
    const ErrorHandle ignored{
        rd_kafka_abort_transaction(client_->handle(), static_cast<int>(transaction_step.count()))};
  }
}

Result<> Producer::fence(Call& call) {
  const Wait wait(*client_, call, "start transactions");
  const Link& link = client_->link();
  std::optional<Link::Trouble> suspicion;
  while (const ErrorHandle error{
      rd_kafka_init_transactions(client_->handle(), wait.step_ms(transaction_step))}) {
    if (!rd_kafka_error_is_retriable(error.get())) {
      return fail(explain(wait, verdict_of(error), call));
    }
    if (link.requests_sent(Api::init_producer_id) > 0) {
      const bool silent = rd_kafka_error_code(error.get()) == RD_KAFKA_RESP_ERR__TIMED_OUT;
      suspicion = silent ? silent_coordinator : Link::Trouble{rd_kafka_error_string(error.get())};
    } else if (link.requests_sent(Api::find_coordinator) > 2 && !suspicion) {
      // A new cluster takes a moment to make its transaction log, but may be unable to.
      suspicion = no_coordinator();
      if (auto possible = require_transactions(*client_, job_, call); !possible) {
        return possible;
      }
    }
    if (auto over = wait.over(suspicion)) {
      return fail(*over);
    }
  }
  return {};
}

Result<> Producer::begin() {
  if (begun_) {
    return {};
  }
  if (const ErrorHandle error{rd_kafka_begin_transaction(client_->handle())}) {
    return fail(passing_error("cannot begin a transaction: " + verdict_of(error).text));
  }
  begun_ = Clock::now();
  return {};
}

Result<> Producer::send(rd_kafka_topic_t* topic, std::span<rd_kafka_message_t> messages,
                        const rd_kafka_headers_t* headers, Call& call) {
  if (auto begun = begin(); !begun) {
    return begun;
  }
  topic_ = rd_kafka_topic_name(topic);
  const std::size_t bytes = memory_of(messages);
  auto ready = deliver_until([&] { return budget_.make_room(bytes, Clock::now()); }, call);
  while (ready) {
    messages = messages.subspan(enqueue(topic, messages, headers));
    if (messages.empty()) {
      return {};
    }
    // A refused record does not fail the transaction, which would commit without it.
    const Code refusal = messages.front().err;
    const std::size_t queued = budget_.queued();
    if (refusal != RD_KAFKA_RESP_ERR__QUEUE_FULL || queued == 0) {
      const Wait wait(*client_, call, fmt::format("write to topic '{}'", topic_));
      return fail(explain(wait, verdict_of(refusal), call));
    }
    ready = deliver_until([&] { return budget_.queued() < queued; }, call);
  }
  return ready;
}

std::size_t Producer::enqueue(rd_kafka_topic_t* topic, std::span<rd_kafka_message_t> messages,
                              const rd_kafka_headers_t* headers) {
  std::size_t taken = 0;
  if (headers == nullptr) {
    const std::int32_t first = messages.front().partition;
    const bool mixed =
        std::ranges::any_of(messages, [&](const auto& other) { return other.partition != first; });
    taken = static_cast<std::size_t>(rd_kafka_produce_batch(
        topic, first, RD_KAFKA_MSG_F_COPY | (mixed ? RD_KAFKA_MSG_F_PARTITION : 0), messages.data(),
        static_cast<int>(messages.size())));
    // A full queue refuses all the rest. Any other gap ends the attempt, so order is kept.
    const auto refused = std::ranges::find_if(messages.first(taken), &rd_kafka_message_t::err);
    taken = static_cast<std::size_t>(refused - messages.begin());
  } else {
    for (rd_kafka_message_t& message : messages) {
      message.err = produce_with_headers(client_->handle(), topic, message, headers);
      if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        break;
      }
      ++taken;
    }
  }
  budget_.on_queued(memory_of(messages.first(taken)));
  return taken;
}

void Producer::on_delivery(const rd_kafka_message_t& message) {
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    budget_.on_delivered(memory_of(message));
  } else if (undelivered_ == RD_KAFKA_RESP_ERR_NO_ERROR) {
    undelivered_ = message.err;
  }
}

Result<> Producer::flush(Call& call) {
  return deliver_until([this] { return budget_.queued() == 0; }, call);
}

Result<> Producer::deliver_until(const std::function<bool()>& done, Call& call) {
  rd_kafka_poll(client_->handle(), 0);
  budget_.trim();
  if (undelivered_ == RD_KAFKA_RESP_ERR_NO_ERROR && done()) {
    return {};
  }
  const Wait wait(*client_, call, fmt::format("write to topic '{}'", topic_));
  Instant moved_at = Clock::now();
  Instant inspected_at = moved_at;
  for (std::size_t queued = budget_.queued();;) {
    push(wait, Clock::now() - moved_at);
    if (undelivered_ != RD_KAFKA_RESP_ERR_NO_ERROR) {
      return fail(explain(wait, verdict_of(undelivered_), call));
    }
    if (std::exchange(queued, budget_.queued()) > budget_.queued()) {
      call.moved("waiting for Kafka to take records");
      moved_at = inspected_at = Clock::now();
      suspicion_.reset();
      budget_.trim();
    }
    if (done()) {
      return {};
    }
    if (auto error = wait.over(suspicion_ ? suspicion_ : unacknowledged)) {
      return fail(*error);
    }
    // To librdkafka a deleted topic is no error, only a reason to try again.
    if (Clock::now() - inspected_at >= 500ms) {
      if (auto fine = inspect_topics(call); !fine) {
        return fine;
      }
      inspected_at = Clock::now();
    }
  }
}

// librdkafka keeps one batch of a partition in flight, and while the next is due its thread spins
// on a whole core. So nothing is due until the way is free, and then only for a moment.
void Producer::push(const Wait& wait, Clock::duration stuck_for) {
  const int step_ms =
      wait.step_ms(std::min<Duration>(std::chrono::floor<Duration>(stuck_for / 8) + 1ms, 50ms));
  const bool full_batch_likely = budget_.queued() > 2 * usual_size_limit && stuck_for < 10ms;
  if (full_batch_likely || client_->link().records_in_flight()) {
    rd_kafka_poll(client_->handle(), step_ms);
  } else {
    rd_kafka_flush(client_->handle(), step_ms);
  }
}

Result<> Producer::inspect_topics(Call& call) {
  if (!inspect_) {
    return {};
  }
  Call glance(std::min<Duration>(call.remaining(), 1s), call.stop_token());
  const auto seen = inspect_(glance);
  if (seen) {
    suspicion_ = *seen;
  } else if (seen.error().recovery == Recovery::needs_operator) {
    return fail(seen.error());
  }
  return {};
}

Result<> Producer::commit(Call& call) {
  return end(rd_kafka_commit_transaction, "commit a transaction", call);
}

Result<> Producer::abort(Call& call) {
  return end(rd_kafka_abort_transaction, "abort a transaction", call);
}

Result<> Producer::end(rd_kafka_error_t* (*request)(rd_kafka_t*, int), const char* doing,
                       Call& call) {
  if (!begun_) {
    return {};
  }
  if (auto flushed = flush(call); !flushed) {
    return flushed;
  }
  const Wait wait(*client_, call, doing);
  const int ends_before = client_->link().requests_sent(Api::end_txn);
  while (const ErrorHandle error{request(client_->handle(), wait.step_ms(transaction_step))}) {
    if (!rd_kafka_error_is_retriable(error.get())) {
      return fail(explain(wait, verdict_of(error), call));
    }
    if (auto over = wait.over(silent_coordinator)) {
      return fail(*over);
    }
  }
  begun_.reset();
  // Nothing ties such a request to its transaction, so a stray copy could end the next one halfway
  // (KAFKA-17754). Fencing again, as the next attempt does, makes the copy harmless.
  if (client_->link().requests_sent(Api::end_txn) > ends_before + 1) {
    return fail(passing_error("the reply to a commit was lost, and the request was sent again",
                              {"Nothing is lost or repeated: sinkd reconnects and reads from the "
                               "progress topic what was committed"}));
  }
  return {};
}

Error Producer::explain(const Wait& wait, const Verdict& symptom, Call& call) {
  Verdict cause = symptom;
  std::array<char, 512> text{};
  if (const Code fatal = rd_kafka_fatal_error(client_->handle(), text.data(), text.size())) {
    cause = {.code = fatal, .text = text.data()};
  } else if (std::string failure = client_->transaction_failure(); !failure.empty()) {
    cause.text = std::move(failure);
  }
  if (begun_) {
    if (auto fine = inspect_topics(call); !fine) {
      return fine.error();
    }
  }
  const bool expired = begun_ && Clock::now() - *begun_ >= timeout_;
  const bool unanswered = symptom.code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT ||
                          cause.text.contains("_TIMED_OUT") || cause.text.contains("timed out");
  if (unanswered && (!expired || suspicion_ || client_->link().trouble(Clock::now()))) {
    return wait.timed_out(suspicion_ ? suspicion_ : unacknowledged);
  }
  return transaction_error(client_->connection(), job_, wait.doing(), cause, expired);
}

}  // namespace sinkd::kafka
