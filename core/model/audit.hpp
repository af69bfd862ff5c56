#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/batch.hpp"
#include "core/model/call.hpp"

// What `sinkd verify` asks of the connectors. None of it writes, fences or creates anything.
namespace sinkd {

/// What a source holds now, as a load would copy it.
class Rereading {
 public:
  /// What is known of one log file.
  struct Standing {
    /// The job has committed the rows before this position.
    std::uint64_t committed = std::numeric_limits<std::uint64_t>::max();
    bool follows_a_gap = false;  ///< The log had a file before this one, which is gone.
    bool is_live = true;         ///< No later file can have come and gone.
  };

  virtual ~Rereading() = default;

  /// Returns every table, and takes a database's snapshot. The tables in `skipped` give no rows.
  virtual Result<Tables> open(const std::vector<std::string>& skipped, Call& call) = 0;
  /// Fills an empty batch, perhaps with no rows. The last is `hydrated`. A log is read as far as it
  /// goes at the first call, its oldest file first.
  virtual Result<> read(Batch& batch, Call& call) = 0;

  [[nodiscard]] virtual Standing standing(const Origin& /*origin*/) const { return {}; }
  /// Of all that it will give; 0 if it cannot tell.
  [[nodiscard]] virtual std::uint64_t rows_estimated() const = 0;
  /// Why the job may have left the first rows out, if its settings say so.
  [[nodiscard]] virtual std::string omission() const { return {}; }
};

/// One value, in the form in which a destination keeps it.
struct Kept {
  enum class State : std::uint8_t {
    value,
    null,
    unchanged,  ///< A placeholder, for what an update left out.
    unknown,    ///< The record has no such field.
  };

  static Kept of(std::string_view bytes) { return {.state = State::value, .bytes = bytes}; }
  static Kept null() { return {.state = State::null}; }
  /// For a value that the destination cannot keep. It equals none that it does.
  static Kept unfit() { return of("\xff\xfe unfit \xfe\xff"); }

  State state = State::unknown;
  std::string_view bytes;
};

/// How a destination keeps one of the source's tables.
struct Holding {
  std::vector<std::string> fields;  ///< The names of what is compared.
  /// Indexes into `fields`. With none, a row is known by all its values. Of a log: its path, and
  /// then its offset if records may have one.
  std::vector<std::size_t> key;
  bool is_ordered = true;   ///< Else changes come back in no order.
  bool is_mingled = false;  ///< Its records cannot be told from those of another table or job.
};

/// One record that a destination has.
struct Held {
  enum class Act : std::uint8_t {
    add,  ///< A row that should be new: a copy, an insert, a table's row, a line.
    put,  ///< A row that replaces any with its key.
    remove,
    tombstone,     ///< A remove that may follow another.
    maybe_remove,  ///< It may be about another table.
    truncate,
  };

  Act act = Act::add;
  std::span<const Kept> values;  ///< One for each of Holding::fields.
  /// Rises from each record to the next of its key or its log. A log's may share one.
  std::uint64_t order = 0;
  /// A truncate removes the records with less. Where all have one order, that serves.
  std::uint64_t moment = 0;
  /// Tells a change from the others of its key, or a line from those read at another time; 0 if
  /// nothing does.
  std::uint64_t stamp = 0;
  WallTime written_at;  ///< The epoch if unknown.
};

/// Takes what a destination has. `table` counts the tables that Audit::open was given. Each `why`
/// is a clause, like "the topic has expired".
class Register {
 public:
  virtual ~Register() = default;

  /// A place that serves no wanted table need not be read.
  [[nodiscard]] virtual bool wants(std::size_t table) const = 0;
  virtual void add(std::size_t table, const Held& record) = 0;
  /// Something that the job cannot have written. `place` is the same on every reading.
  virtual void add_stray(std::size_t table, std::string_view place) = 0;

  /// Counts one record, or file, that is none of the job's business.
  virtual void pass_over(std::size_t table, std::string_view why) = 0;
  /// What is missing proves nothing; of a log, what is missing from its start.
  virtual void may_lack(std::size_t table, std::string_view why) = 0;
  /// What the source does not have proves nothing.
  virtual void may_exceed(std::size_t table, std::string_view why) = 0;
  /// What else a reader of the result should know.
  virtual void remark(std::size_t table, std::string_view text) = 0;
};

/// Reads a destination back, once. Values are compared in the destination's form, so that what
/// that form cannot hold is no difference. One thread may `render` while another calls the rest.
class Audit {
 public:
  virtual ~Audit() = default;

  /// One for each table. `defined` is as for a Destination.
  virtual Result<std::vector<Holding>> open(const Tables& tables, const Progress& defined,
                                            Call& call) = 0;
  /// What the destination should have for a copied row. It holds until the next call.
  virtual std::span<const Kept> render(std::size_t table, const Batch& batch, const Row& row) = 0;
  /// Gives all that was committed before the call. A place that is gone has no records.
  virtual Result<> scan(Register& found, Call& call) = 0;
  /// A value that `scan` has given, as near to the source's text as is easy.
  [[nodiscard]] virtual std::string show(std::size_t table, std::size_t field,
                                         std::string_view bytes) const = 0;
};

}  // namespace sinkd
