#pragma once

#include "connectors/postgres/survey.hpp"
#include "core/model/source.hpp"

namespace sinkd::postgres {

/// What the server, the role and the tables lack. Each problem's hints give the SQL that mends it.
struct Prerequisites {
  /// Changes nothing.
  static Result<Prerequisites> inspect(const Options& options, Session& session, Call& call);

  Errors problems;
  Findings warnings;
  Tables tables;  ///< Those that have no problem.
};

}  // namespace sinkd::postgres
