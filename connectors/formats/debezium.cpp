#include "connectors/formats/debezium.hpp"

#include <chrono>
#include <utility>

#include "connectors/formats/changes.hpp"
#include "connectors/formats/debezium_source.hpp"

namespace sinkd::formats {
namespace {

Schema envelope_schema(std::string name, const Schema& row, const Schema& source) {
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
          .parts = {row.as_field("before", true), row.as_field("after", true), source, transaction,
                    required("op", string), optional("ts_ms", int64), optional("ts_us", int64),
                    optional("ts_ns", int64)}};
}

/// The places of its fields.
namespace envelope {
enum Field : std::uint8_t { before, after, source, transaction, op, ts_ms, ts_us, ts_ns };
}

class DebeziumEncoder final : public ChangeEncoder {
 public:
  DebeziumEncoder(KeyWriter key, Fields row, Frame frame, const Options& options,
                  const Table& table)
      : ChangeEncoder(std::move(key)),
        row_(std::move(row)),
        frame_(std::move(frame)),
        layout_(envelope_schema({}, {}, source_schema(table)), syntax_of(Part::value, options)),
        source_(make_source_writer(options, table)),
        header_(table, table.key, Fields::Optional::no_others, options, json_syntax()),
        tombstones_(options.tombstones) {}

 private:
  void begin_run() override {
    source_->forget();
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
    source_->write(out, event.batch, event.row);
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
  std::unique_ptr<SourceWriter> source_;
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
  const Schema schema =
      envelope_schema(schema_name(options, table, "Envelope"),
                      row.schema(schema_name(options, table, "Value")), source_schema(table));
  auto frame = frame_of(Part::value, schema, options, registrar);
  if (!frame) {
    return fail(frame.error());
  }
  return std::make_unique<DebeziumEncoder>(std::move(*key), std::move(row), std::move(*frame),
                                           options, table);
}

}  // namespace sinkd::formats
