#pragma once

#include <boost/json/value.hpp>

#include "core/store/database.hpp"
#include "core/store/records.hpp"
#include "core/supervisor/membership.hpp"
#include "daemon/service/logbook.hpp"

namespace sinkd {

class Sink;
class Stream;

// What the routes return and `--json` prints.

/// The columns of `sink_statuses`, and what else is stored.
boost::json::object status_row(const SinkRecord& record);
/// That, and what only a running daemon knows.
boost::json::object status_row(const Sink& sink);
boost::json::object statistics_row(const SinkRecord& record);
/// Likewise for `stream_statuses` and `stream_statistics`.
boost::json::object status_row(const StreamRecord& run);
boost::json::object status_row(const Stream& stream);
boost::json::array statistics_rows(const StreamRecord& run);
/// The columns of the history, but `seq`, and the `kind` of job.
boost::json::object event_row(const Transition& transition);
boost::json::object event_row(const StreamTransition& transition);
boost::json::object cluster_row(const ClusterView& cluster);
boost::json::object log_row(const LogEntry& entry);
/// A join may give two columns one name, and an object cannot.
std::vector<std::string> distinct_columns(const Relation& relation);
/// A column named `details` becomes an object.
boost::json::array rows_of(const Relation& relation);
/// One of those rows. `names` are the relation's distinct columns.
boost::json::object row_of(const SqlRow& values, const std::vector<std::string>& names);

}  // namespace sinkd
