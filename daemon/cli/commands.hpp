#pragma once

#include "daemon/cli/client.hpp"
#include "daemon/service/daemon.hpp"

namespace sinkd::cli {

// These read the whole configuration.
Exit run(const Options& options);
Exit check(const Options& options);
Exit verify_job(const Options& options);
/// Returns only if it cannot start: with nothing if another process has the state folder.
std::optional<Exit> run_alone(const Options& options, const Alone& alone);

// These ask.
Exit status(const Client& client, const Options& options);
Exit history(const Client& client, const Options& options);
Exit stats(const Client& client, const Options& options);
Exit logs(const Client& client, const Options& options);
Exit sql(const Client& client, const Options& options);

// These act.
Exit reload(const Client& client, const Options& options);
Exit wait(const Client& client, const Options& options);
Exit scale(const Client& client, const Options& options);
Exit pause(const Client& client, const Options& options);
Exit resume(const Client& client, const Options& options);
Exit restart(const Client& client, const Options& options);
Exit skip(const Client& client, const Options& options);
Exit reset(const Client& client, const Options& options);
Exit release(const Client& client, const Options& options);

// `sinkd stream ...`. Without a name, `status` is `list`.
Exit stream_status(const Client& client, const Options& options);
Exit stream_history(const Client& client, const Options& options);
Exit stream_start(const Client& client, const Options& options);
Exit stream_pause(const Client& client, const Options& options);
Exit stream_resume(const Client& client, const Options& options);
Exit stream_stop(const Client& client, const Options& options);
Exit stream_finish(const Client& client, const Options& options);
Exit stream_run(const Client& client, const Options& options);
http::Request stream_request(const Options& options, const std::string& action);

// What `status`, `history` and `stats` say of streams.
OrExit<boost::json::value> all_streams(const Client& client, DaemonIs daemon,
                                       const Options& options);
Exit show_stream(const Client& client, DaemonIs daemon, const Options& options);
Exit show_stream_history(const Client& client, DaemonIs daemon, const Options& options);
Exit show_stream_statistics(const Client& client, const Options& options);

}  // namespace sinkd::cli
