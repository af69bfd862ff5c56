#pragma once

#include <string_view>

#include "connectors/kafka/admin.hpp"
#include "core/model/plan.hpp"

namespace sinkd::kafka {

/// The error for a transaction that failed, or could not start. `expired`: it had been open for
/// longer than its time-out, which the broker reports just as it does a second writer.
Error transaction_error(const Connection& connection, const JobContext& job, std::string_view doing,
                        const Verdict& verdict, bool expired);

/// The brokers answer, but none of them coordinates transactions.
Link::Trouble no_coordinator();

/// The broker allows no transaction as long as this job's.
Error timeout_too_long(const Connection& connection, const JobContext& job);

}  // namespace sinkd::kafka
