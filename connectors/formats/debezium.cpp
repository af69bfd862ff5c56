#include "connectors/formats/debezium.hpp"

#include <fmt/compile.h>

#include <array>
#include <chrono>
#include <utility>

#include "connectors/formats/changes.hpp"

namespace sinkd::formats {
namespace {

/// The release whose records these are like.
constexpr auto version = "3.7.1.sinkd";

Schema required(std::string field, Kind kind) {
  return {.kind = kind, .field = std::move(field)};
}

Schema optional(std::string field, Kind kind) {
  return {.kind = kind, .optional = true, .field = std::move(field)};
}

Schema source_schema() {
  using enum Kind;
  const Schema snapshot{
      .optional = true,
      .name = "io.debezium.data.Enum",
      .version = 1,
      .parameters = {{"allowed",
                      "true,first,first_in_data_collection,last_in_data_collection,last,false,"
                      "incremental"}},
      .default_text = "false",
      .field = "snapshot"};
  return {.kind = structure,
          .name = "io.debezium.connector.postgresql.Source",
          .version = 1,
          .field = "source",
          .parts = {required("version", string), required("connector", string),
                    required("name", string), required("ts_ms", int64), snapshot,
                    required("db", string), optional("sequence", string), optional("ts_us", int64),
                    optional("ts_ns", int64), required("schema", string), required("table", string),
                    optional("txId", int64), optional("lsn", int64), optional("xmin", int64),
                    optional("origin", string), optional("origin_lsn", int64)}};
}

Schema envelope_schema(std::string name, const Schema& row) {
  using enum Kind;
  const Schema transaction{.kind = structure,
                           .optional = true,
                           .name = "event.block",
                           .version = 1,
                           .field = "transaction",
                           .parts = {required("id", string), required("total_order", int64),
                                     required("data_collection_order", int64)}};
  return {.kind = structure,
          .name = std::move(name),
          .version = 2,
          .parts = {row.as_field("before", true), row.as_field("after", true), source_schema(),
                    transaction, required("op", string), optional("ts_ms", int64),
                    optional("ts_us", int64), optional("ts_ns", int64)}};
}

/// Writes the fields of one struct, each by its place in the schema.
class Layout {
 public:
  Layout(const Schema& schema, const Syntax& syntax)
      : syntax_(syntax), labels_(labels_of(schema, syntax)), before_values_(labels_) {
    for (std::size_t field = 0; field < labels_.size(); ++field) {
      before_values_[field] += schema.parts[field].optional ? syntax.marks.present : "";
    }
  }

  void begin(Buffer& out, std::size_t field) const { out.append(before_values_[field]); }
  void null(Buffer& out, std::size_t field) const {
    out.append(labels_[field]);
    out.append(syntax_.marks.null);
  }
  void put(Buffer& out, std::size_t field, std::string_view text) const {
    begin(out, field);
    syntax_.text(out, text);
  }
  void put(Buffer& out, std::size_t field, std::int64_t number) const {
    begin(out, field);
    syntax_.integer(out, number);
  }
  void close(Buffer& out) const { out.append(syntax_.marks.close_struct); }

 private:
  const Syntax& syntax_;
  std::vector<std::string> labels_;
  std::vector<std::string> before_values_;
};

/// The places of the fields, in the order of the two schemas above.
namespace source {
enum Field : std::uint8_t {
  version,
  connector,
  name,
  ts_ms,
  snapshot,
  db,
  sequence,
  ts_us,
  ts_ns,
  schema,
  table,
  tx_id,
  lsn,
  xmin,
  origin,
  origin_lsn
};
}
namespace envelope {
enum Field : std::uint8_t { before, after, source, transaction, op, ts_ms, ts_us, ts_ns };
}

std::string_view snapshot_of(const Row& row) {
  constexpr std::array edges{"true", "first", "first_in_data_collection", "last_in_data_collection",
                             "last"};
  return row.op == Op::read ? edges.at(std::to_underlying(row.edge)) : "false";
}

/// Writes `source`. Most of it is the same for a whole transaction.
class SourceWriter {
 public:
  SourceWriter(const Options& options, const Table& table, const Syntax& syntax)
      : layout_(source_schema(), syntax),
        name_(options.name),
        database_(table.database),
        schema_(table.schema),
        table_(table.name) {}

  void forget() {
    head_.forget();
    sequence_.forget();
    middle_.forget();
    tail_.forget();
  }

  void write(Buffer& out, const Batch& batch, const Row& row) {
    const Transaction& transaction = batch.origins[row.origin].transaction;
    const std::int64_t committed_us = transaction.unix_microseconds;
    head_.write(out, {row.origin, snapshot_of(row)}, [&] {
      layout_.put(out, source::version, version);
      layout_.put(out, source::connector, "postgresql");
      layout_.put(out, source::name, name_);
      layout_.put(out, source::ts_ms, committed_us / 1000);
      layout_.put(out, source::snapshot, snapshot_of(row));
      layout_.put(out, source::db, database_);
    });
    sequence_.write(out, {row.origin, row.log_position},
                    [&] { write_sequence(out, transaction.previous_commit, row.log_position); });
    middle_.write(out, row.origin, [&] {
      layout_.put(out, source::ts_us, committed_us);
      layout_.put(out, source::ts_ns, committed_us * 1000);
      layout_.put(out, source::schema, schema_);
      layout_.put(out, source::table, table_);
      layout_.put(out, source::tx_id, static_cast<std::int64_t>(transaction.id));
    });
    layout_.put(out, source::lsn, static_cast<std::int64_t>(row.log_position));
    tail_.write(out, true, [&] {
      layout_.null(out, source::xmin);
      layout_.null(out, source::origin);
      layout_.null(out, source::origin_lsn);
      layout_.close(out);
    });
  }

 private:
  void write_sequence(Buffer& out, std::uint64_t previous_commit, std::uint64_t position) const {
    std::array<char, 48> room;
    const char* const end =
        previous_commit == 0
            ? fmt::format_to(room.data(), FMT_COMPILE(R"([null,"{}"])"), position)
            : fmt::format_to(room.data(), FMT_COMPILE(R"(["{}","{}"])"), previous_commit, position);
    layout_.put(out, source::sequence, {room.data(), end});
  }

  Layout layout_;
  std::string name_;
  std::string database_;
  std::string schema_;
  std::string table_;
  Memo<std::pair<std::uint32_t, std::string_view>> head_;
  Memo<std::pair<std::uint32_t, std::uint64_t>> sequence_;
  Memo<std::uint32_t> middle_;
  Memo<bool> tail_;
};

class DebeziumEncoder final : public ChangeEncoder {
 public:
  DebeziumEncoder(KeyWriter key, Fields row, Frame frame, const Options& options,
                  const Table& table)
      : ChangeEncoder(std::move(key)),
        row_(std::move(row)),
        frame_(std::move(frame)),
        layout_(envelope_schema({}, {}), syntax_of(Part::value, options)),
        source_(options, table, syntax_of(Part::value, options)),
        header_(table, table.key, Fields::Optional::no_others, options, json_syntax()),
        tombstones_(options.tombstones) {}

 private:
  void begin_run() override {
    source_.forget();
    tail_.forget();
    now_ns_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  Outcome encode_event(const Event& event, Records& records) override {
    Buffer& out = records.bytes;
    Record record{.key = event.key};
    if (!event.other.empty()) {
      const std::size_t start = out.size();
      if (Outcome outcome = header_.write(out, event.batch, event.other, Absent::refuse)) {
        return outcome;
      }
      record.header_name = event.op == Op::remove ? "__debezium.newkey" : "__debezium.oldkey";
      record.header = out.since(start);
    }
    const std::size_t start = frame_.open(out);
    Outcome outcome = write_value(out, event);
    record.value = frame_.close(out, start);
    records.list.push_back(record);
    if (event.op == Op::remove && tombstones_) {
      record.value = {};
      records.list.push_back(record);
    }
    return outcome;
  }

  Outcome write_value(Buffer& out, const Event& event) {
    if (Outcome outcome = write_row(out, envelope::before, event, event.before, Absent::blank)) {
      return outcome;
    }
    Outcome outcome = write_row(out, envelope::after, event, event.after, Absent::placeholder);
    layout_.begin(out, envelope::source);
    source_.write(out, event.batch, event.row);
    tail_.write(out, event.op, [&] {
      layout_.null(out, envelope::transaction);
      layout_.put(out, envelope::op, event.letter());
      layout_.put(out, envelope::ts_ms, now_ns_ / 1'000'000);
      layout_.put(out, envelope::ts_us, now_ns_ / 1000);
      layout_.put(out, envelope::ts_ns, now_ns_);
      layout_.close(out);
    });
    return outcome;
  }

  Outcome write_row(Buffer& out, envelope::Field field, const Event& event, Cells cells,
                    Absent absent) const {
    if (cells.empty()) {
      layout_.null(out, field);
      return std::nullopt;
    }
    layout_.begin(out, field);
    return row_.write(out, event.batch, cells, absent);
  }

  Fields row_;
  Frame frame_;
  Layout layout_;
  SourceWriter source_;
  Fields header_;  ///< The key as plain JSON, whatever the format.
  bool tombstones_;
  std::int64_t now_ns_ = 0;
  Memo<Op> tail_;
};

}  // namespace

Result<std::unique_ptr<Encoder>> make_debezium_encoder(const Options& options, const Table& table,
                                                       const Registrar& registrar) {
  auto key = KeyWriter::make(options, table, registrar);
  if (!key) {
    return fail(key.error());
  }
  Fields row(table, optional_in_rows(options), options, syntax_of(Part::value, options));
  const Schema schema = envelope_schema(schema_name(options, table, "Envelope"),
                                        row.schema(schema_name(options, table, "Value")));
  auto frame = frame_of(Part::value, schema, options, registrar);
  if (!frame) {
    return fail(frame.error());
  }
  return std::make_unique<DebeziumEncoder>(std::move(*key), std::move(row), std::move(*frame),
                                           options, table);
}

}  // namespace sinkd::formats
