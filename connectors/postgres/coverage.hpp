#pragma once

#include <map>

#include "connectors/postgres/shape.hpp"
#include "connectors/postgres/wal_stream.hpp"

namespace sinkd::postgres {

/// Cuts the changes of a partly copied table down to the rows that the destination has. The rest
/// reach it through the copy.
class Coverage {
 public:
  Coverage(Session& control, WalStream& stream) : control_(control), stream_(stream) {}

  /// The change is the stream's next message. An update that crosses the cursor becomes an insert
  /// or a delete. The result holds until the next call. May change Cursor::repeats.
  Result<std::optional<Change>> cut(Change change, Tracked& tracked, const Shape& shape,
                                    Call& call);

 private:
  Result<bool> covers(const Names& key, const Tracked& tracked, const Shape& shape, Call& call);
  Result<std::vector<Names>> keys_ahead(Oid table, const Shape& shape, Call& call);
  Result<Tuple> with_unchanged_values(Tuple tuple, const Tracked& tracked, const Shape& shape,
                                      Call& call);

  Session& control_;
  WalStream& stream_;
  Decoder scout_;
  /// What the server said last, and of which table and cursor.
  std::map<Names, bool> verdicts_;
  std::pair<Oid, Names> judged_by_;
  std::vector<Field> completed_;
  std::vector<std::string> looked_up_;
};

}  // namespace sinkd::postgres
