#pragma once

#include "core/supervisor/sink.hpp"
#include "core/supervisor/stream.hpp"
#include "daemon/http/message.hpp"

// `sinkd wait`. Each answers with the job's status when the goal is reached; or with an error at
// the time-out, once the goal is out of reach, or if there is no such goal.

namespace sinkd {

struct Wait {
  std::string goal;  ///< In any letter case.
  Duration timeout;
  http::Reply reply;
  std::function<bool()> abandoned;
};

void wait_for(Sink& sink, const Wait& wait);
void wait_for(const SinkRecord& dropped, const Wait& wait);
void wait_for(Stream& stream, const Wait& wait);

}  // namespace sinkd
