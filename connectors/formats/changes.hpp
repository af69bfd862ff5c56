#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "connectors/formats/encoder.hpp"
#include "connectors/formats/fields.hpp"
#include "connectors/formats/frame.hpp"

namespace sinkd::formats {

/// Holds Event::letter in an appended change.
inline constexpr auto op_field = "_op";

/// Writes the key of a table's records.
class KeyWriter {
 public:
  static Result<KeyWriter> make(const Options& options, const Table& table,
                                const Registrar& registrar);

  /// Leaves `key` null if the table has none.
  Outcome write(Buffer& out, const Batch& batch, Cells cells, Range& key) const;
  [[nodiscard]] bool differs(const Batch& batch, Cells before, Cells after) const;

 private:
  KeyWriter(const Options& options, const Table& table);

  std::vector<std::size_t> columns_;
  Fields fields_;
  Frame frame_;
  bool as_text_;  ///< The one column's own text, in place of a struct.
};

/// What happened to one key.
struct Event {
  const Batch& batch;
  const Row& row;
  Op op = Op::insert;
  Cells before;  ///< Each is empty if there is no such row.
  Cells after;
  Cells other;  ///< If the row's key changed: the row with the key that this event is not about.
  Range key;

  /// `r`, `c`, `u`, `d` or `t`.
  [[nodiscard]] std::string_view letter() const;
};

/// What the envelopes of a database's rows share. A change of key is a delete and an insert.
class ChangeEncoder : public Encoder {
 protected:
  explicit ChangeEncoder(KeyWriter key) : key_(std::move(key)) {}

 private:
  virtual Outcome encode_event(const Event& event, Records& records) = 0;

  Outcome encode_row(const Batch& batch, const Row& row, Records& records) final;
  Outcome encode_with_key(Event event, Records& records);

  KeyWriter key_;
};

/// Avro's fields are optional, so that columns can come and go without breaking its readers.
inline Fields::Optional optional_in_rows(const Options& options) {
  return options.format == Format::avro ? Fields::Optional::all_but_the_key
                                        : Fields::Optional::no_others;
}

}  // namespace sinkd::formats
