#pragma once

#include "daemon/cli/client.hpp"

namespace sinkd::cli {

// These read the whole configuration.
Exit run(const Options& options);
Exit check(const Options& options);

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

}  // namespace sinkd::cli
