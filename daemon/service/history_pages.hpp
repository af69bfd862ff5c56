#pragma once

#include "core/store/reader.hpp"
#include "core/supervisor/loop.hpp"
#include "daemon/http/message.hpp"

namespace sinkd {

/// Answers with one job's history as a JSON array. It is read on the lane, a page at a time as the
/// client takes it, so a long one holds up no other answer and takes no more memory.
void answer_in_pages(Loop& loop, Lane& lane,
                     std::function<Result<Relation>(const HistoryRange&)> read, HistoryRange range,
                     http::Reply reply);

}  // namespace sinkd
