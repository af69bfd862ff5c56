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

/// Fails if a broker's settings rule out this job's transactions; passes where we may not see them.
/// Unlike asking for a coordinator, which creates the transaction log, it changes nothing.
Result<> require_transactions(const Client& client, const JobContext& job, Call& call);

}  // namespace sinkd::kafka
