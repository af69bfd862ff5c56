#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "config/value.hpp"
#include "connectors/kafka/settings.hpp"

namespace sinkd::kafka {

/// Reads a connection's `properties`. Refuses what librdkafka would, and what could lose, repeat or
/// reorder records.
Properties read_properties(const config::Value& properties);

/// One of librdkafka's settings, or of a broker's. Empty if it is not there.
std::string text_in(const Config& settings, std::string_view name);
/// Nothing if it is not there, or is no number.
std::optional<std::int64_t> number_in(const Config& settings, std::string_view name);

/// How long the broker lets a job's transaction stay open. It is short, because the transaction of
/// a dead writer holds up every reader of its topics for that long.
Duration transaction_timeout(const Connection& connection, Duration commit_interval);

/// The longest wait between commits that leaves a transaction time to finish.
Duration longest_commit_interval(const Connection& connection);

}  // namespace sinkd::kafka
