#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/batch.hpp"
#include "core/model/call.hpp"
#include "core/model/finding.hpp"

namespace sinkd {

/// A row that the destination can never take.
struct Refusal {
  std::size_t row = 0;  ///< Index into Batch::rows.
  std::string reason;   ///< With the size and the limit. The supervisor adds the row's place.
  std::vector<std::string> hints;
};

struct Written {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;        ///< Keys, values and headers, before compression.
  std::vector<Refusal> refusals;  ///< In order. These were left out, and the other rows staged.
  /// The rows need a structure that the source has gained since `define`. Another attempt, which
  /// starts at once, will be told of it.
  bool outdated = false;
  /// It holds as much as one commit should, whatever the bytes.
  bool full = false;
};

/// How far a job has come. Each stage includes the one before.
enum class Stage : std::uint8_t {
  copied,    ///< The rows that existed are in: time for indexes. Changes may follow.
  finished,  ///< A load or a cutover ends: time for foreign keys and counters.
};

/// One attempt at writing. It is made, called and destroyed on one thread, where it may block.
/// It never backs off or sets a status. Any error means "outcome unknown": it is destroyed, and the
/// next one's `open` tells what was committed. The destructor is prompt, and never commits.
///
/// `defined` is the committed sum of the deltas that `define` and `complete` returned. It is empty
/// when the job begins, or begins again.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Tests each prerequisite, and changes nothing.
  virtual Findings check(const Tables& tables, const Progress& defined, Call& call) = 0;

  /// Reads the progress without fencing or creating anything. It waits for no open transaction, so
  /// it may be a little behind. `check` or `open` may follow.
  virtual Result<Progress> peek(Call& call) = 0;

  /// Shuts out earlier writers, then reads all that they committed. A time-out is an error, never
  /// "no progress". Succeeds even if the place for the data is gone.
  virtual Result<Progress> open(Call& call) = 0;

  /// Between commits, before the tables' first rows: creates each one's place if `defined` knows
  /// of none, else fails unless that very place is still there. Returns what there is new to
  /// remember, which is committed at once, or for a provisional source with its rows. Called again
  /// for each new shape of a table, whose rows are then the only ones to come.
  virtual Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) = 0;

  /// Stages the rows, invisibly. The batch is reused as soon as this returns.
  virtual Result<Written> write(const Batch& batch, Call& call) = 0;

  /// Makes all that is staged, which may be nothing, and the delta durable together, or neither.
  virtual Result<> commit(const Delta& delta, Call& call) = 0;

  /// Between commits, for all the tables: adds what would have slowed or refused their rows. Like
  /// `define`, it returns what there is new to remember. Idempotent, and cheap when all is there.
  virtual Result<Delta> complete(const Tables& /*tables*/, Stage /*stage*/,
                                 const Progress& /*defined*/, Call& /*call*/) {
    return {};
  }

  /// Every few seconds, with rows staged or not: fails unless the system answers and the
  /// places for data and progress are still the same. Writes nothing while there is nothing to do.
  virtual Result<> maintain(Call& call) = 0;
};

}  // namespace sinkd
