#pragma once

#include "connectors/mysql/source/bookmark.hpp"
#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {

/// See Source::describe. The catalog may be ahead of the binlog, so the columns are the bookmark's.
Result<Tables> describe(const Options& options, const Bookmark& bookmark, const Tables& tables,
                        Call& call);

}  // namespace sinkd::mysql
