#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "connectors/postgres/position.hpp"
#include "core/model/batch.hpp"
#include "core/model/time.hpp"

namespace sinkd::postgres {

struct Keepalive {
  Lsn sent = 0;  ///< Between transactions: all that commit before this have been sent.
  bool wants_reply = false;
};

struct Begin {
  Lsn commit = 0;
  std::int64_t unix_microseconds = 0;
  std::uint32_t xid = 0;
};

struct Commit {
  Lsn end = 0;
};

/// What the log says of a column.
struct Declaration {
  std::string name;
  Oid type = 0;
  int modifier = -1;

  bool operator==(const Declaration&) const = default;
};

/// The columns of the changes that follow.
struct Relation {
  Oid table = 0;
  bool full_identity = false;
  std::vector<Declaration> columns;
  std::vector<bool> in_identity;
};

struct Field {
  enum class Kind : std::uint8_t { null, unchanged, text };
  Kind kind = Kind::null;
  std::string_view text;
};

/// Empty where the change has none.
using Tuple = std::span<const Field>;

struct Change {
  Op op = Op::insert;
  Oid table = 0;
  Lsn lsn = 0;
  Tuple before;  ///< Columns outside the replica identity are null here.
  Tuple after;   ///< An unchanged value is filled in if `before` has it.
};

struct Truncate {
  Lsn lsn = 0;
  std::vector<Oid> tables;
};

/// A type's name or a transaction's origin.
struct Aside {};

using Message = std::variant<Aside, Keepalive, Begin, Commit, Relation, Change, Truncate>;

/// Decodes a replication stream of pgoutput's protocol, version 1.
class Decoder {
 public:
  /// The message refers to the bytes, and holds until the next call.
  Result<Message> decode(std::string_view bytes);

 private:
  std::vector<Field> before_;
  std::vector<Field> after_;
};

/// Tells the server that it may forget all before `durable`.
std::string status_message(Lsn received, Lsn durable, bool wants_reply, WallTime now);

}  // namespace sinkd::postgres
