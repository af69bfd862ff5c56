#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/settings.hpp"
#include "core/model/finding.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {

/// As `kafka-acls.sh` spells them. Read and Write each include Describe.
using Operations = std::vector<std::string_view>;

inline const Operations data_operations{"Write"};
inline const Operations progress_operations{"Read", "Write"};

/// The command that allows this connection's user the operations on a topic, or on all
/// that a name with `{schema}` or `{table}` can stand for.
std::string grant_on_topic(const Connection& connection, std::string_view topic,
                           const Operations& operations);

/// The command that lets this connection's user run one job's transactions, on any node.
std::string grant_transactions(const Connection& connection, std::string_view job);

/// The command that lets this connection's user join a consumer group.
std::string grant_group(const Connection& connection, std::string_view group);

/// All the ACLs that the group and the topic of this name need, as commands.
Findings forum_acl_notes(const Connection& connection, std::string_view name);

/// All the ACLs that a job needs, as commands.
Findings acl_notes(const Connection& connection, std::string_view job, const Target& target);

/// The start of a command for one of Kafka's own tools, such as `topics`.
std::string kafka_tool(const Connection& connection, std::string_view tool);

}  // namespace sinkd::kafka
