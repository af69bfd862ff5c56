#include "connectors/kafka/transaction_errors.hpp"

#include <fmt/core.h>

#include <utility>

#include "connectors/kafka/acls.hpp"
#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/properties.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

Error expired_error(const Connection& connection, const JobContext& job, std::string_view doing) {
  return passing_error(
      fmt::format("cannot {}: the transaction timed out after {}, and the broker fences such a "
                  "writer",
                  doing, duration_text(transaction_timeout(connection, job.commit_interval))),
      {"Nothing is lost: its records are sent again. If this recurs, look for a frozen machine or "
       "a slow network, or raise `transaction.timeout.ms` in the connection's `properties`"});
}

Error fenced_error(const JobContext& job, std::string_view doing) {
  return passing_error(
      fmt::format("cannot {}: fenced by another writer with the transactional id '{}'", doing,
                  job.progress_key),
      {"Look for a second daemon with the same job name, `id_prefix` and `node`. If there is "
       "none, the broker timed the transaction out, as when this machine is suspended"});
}

Error timeout_too_long(const Connection& connection, const JobContext& job) {
  return lasting_error(
      fmt::format("a transaction time-out of {} is above the broker's transaction.max.timeout.ms",
                  duration_text(transaction_timeout(connection, job.commit_interval))),
      {"Lower the job's `commit_interval`, set a lower `transaction.timeout.ms` in the "
       "connection's `properties`, or raise transaction.max.timeout.ms on the brokers"});
}

}  // namespace

Error transaction_error(const Connection& connection, const JobContext& job, std::string_view doing,
                        const Verdict& verdict, bool expired) {
  const std::string cause = fmt::format("cannot {}: {}", doing, printable(verdict.text));
  switch (verdict.code) {
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return timeout_too_long(connection, job);
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return lasting_error(fmt::format("transactional id authorization failed: no ACL allows Write "
                                       "on the transactional id '{}'",
                                       job.progress_key),
                           {"Grant it: " + grant_transactions(connection, job.name)});
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return lasting_error(cause, {"`sinkd check` prints the ACLs that are needed"});
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return passing_error(cause, {"The topic's max.message.bytes is lower than sinkd knew. It is "
                                   "read again at each attempt, given the ACL DescribeConfigs"});
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return lasting_error(cause, {"Raise the topic's segment.bytes above its max.message.bytes"});
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return expired ? expired_error(connection, job, doing) : fenced_error(job, doing);
    default:
      return expired ? expired_error(connection, job, doing) : passing_error(cause);
  }
}

Link::Trouble no_coordinator() {
  return {.cause = "the broker answers, but has no transaction coordinator to offer",
          .hints = {"On a single broker, or two, the transaction log cannot be created with "
                    "Kafka's defaults: set transaction.state.log.replication.factor, "
                    "transaction.state.log.min.isr and offsets.topic.replication.factor to 1 on "
                    "the broker",
                    "On a larger cluster, check that each partition of __transaction_state has a "
                    "leader"}};
}

Result<> require_transactions(const Client& client, const JobContext& job, Call& call) {
  const auto broker = client.link().connected_broker();
  if (!broker) {
    return {};
  }
  const auto configs =
      describe_configs(client, RD_KAFKA_RESOURCE_BROKER, {std::to_string(*broker)}, call);
  if (!configs || !configs->front()) {
    return {};
  }
  const Config& config = *configs->front();
  const auto longest = number_in(config, "transaction.max.timeout.ms");
  if (longest &&
      transaction_timeout(client.connection(), job.commit_interval) > Duration(*longest)) {
    return fail(timeout_too_long(client.connection(), job));
  }
  const auto copies = number_in(config, "transaction.state.log.replication.factor").value_or(1);
  const auto cluster = describe_cluster(client, call);
  const auto log = describe_topics(client, {"__transaction_state"}, call);
  if (!cluster || !log || log->front().presence != Presence::missing ||
      std::cmp_less_equal(copies, cluster->brokers.size())) {
    return {};
  }
  return fail(lasting_error(fmt::format("there is no transaction coordinator: the transaction log "
                                        "needs {} brokers, and the cluster has {}",
                                        copies, cluster->brokers.size()),
                            {no_coordinator().hints.front()}));
}

}  // namespace sinkd::kafka
