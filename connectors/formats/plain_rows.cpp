#include "connectors/formats/plain_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "connectors/formats/changes.hpp"
#include "connectors/formats/stand_ins.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

Refusal truncate_refusal() {
  return {.reason = "it is a TRUNCATE, which this envelope and format cannot express",
          .hints = {"Set `on_truncate: ignore`, and empty the consumers' copies yourself"}};
}

/// Each record is the row itself. A delete is a tombstone.
class BareRows final : public ChangeEncoder {
 public:
  BareRows(KeyWriter key, Fields fields, Frame frame)
      : ChangeEncoder(std::move(key)), fields_(std::move(fields)), frame_(std::move(frame)) {}

 private:
  Outcome encode_event(const Event& event, Records& records) override {
    if (event.op == Op::truncate) {
      return truncate_refusal();
    }
    if (event.op == Op::remove) {
      records.list.push_back({.key = event.key});
      return std::nullopt;
    }
    const std::size_t start = frame_.open(records.bytes);
    Outcome outcome = fields_.write(records.bytes, event.batch, event.after, Absent::refuse);
    records.list.push_back({.key = event.key, .value = frame_.close(records.bytes, start)});
    return outcome;
  }

  Fields fields_;
  Frame frame_;
};

class Appends final : public ChangeEncoder {
 public:
  Appends(KeyWriter key, Fields fields, Frame frame, const Table& table, const Syntax& syntax)
      : ChangeEncoder(std::move(key)),
        fields_(std::move(fields)),
        frame_(std::move(frame)),
        syntax_(syntax),
        op_label_(syntax.label(op_field, table.columns.empty())),
        no_row_(table.columns.size(), Cell::absent()) {}

 private:
  Outcome encode_event(const Event& event, Records& records) override {
    Buffer& out = records.bytes;
    const Cells old = event.before.empty() ? no_row_ : event.before;
    const std::size_t start = frame_.open(out);
    Outcome outcome = event.after.empty()
                          ? fields_.write_open(out, event.batch, old, Absent::blank)
                          : fields_.write_open(out, event.batch, event.after, Absent::placeholder);
    out.append(op_label_);
    syntax_.text(out, event.letter());
    out.append(syntax_.marks.close_struct);
    records.list.push_back({.key = event.key, .value = frame_.close(out, start)});
    return outcome;
  }

  Fields fields_;
  Frame frame_;
  const Syntax& syntax_;
  std::string op_label_;
  std::vector<Cell> no_row_;
};

/// One column's own text.
class Texts final : public ChangeEncoder {
 public:
  Texts(KeyWriter key, const Table& table, std::size_t column, Envelope envelope)
      : ChangeEncoder(std::move(key)),
        name_(table.columns[column].name),
        column_(column),
        upsert_(envelope == Envelope::upsert) {}

 private:
  Outcome encode_event(const Event& event, Records& records) override {
    if (event.op == Op::truncate) {
      return truncate_refusal();
    }
    if (event.op == Op::remove && !upsert_) {
      return Refusal{.reason = "it removes a row, which appended text cannot express",
                     .hints = {"The envelope `upsert` can, and so can the format `json`"}};
    }
    const Cell cell = event.op == Op::remove ? Cell::null() : event.after[column_];
    if (upsert_ && event.op != Op::remove && !cell.has_value()) {
      return cell == Cell::absent()
                 ? refusal_of(Misfit::absent, name_)
                 : Refusal{.reason =
                               fmt::format("column '{}' is NULL, which would read as a delete",
                                           printable(name_))};
    }
    Record& record = records.list.emplace_back(event.key);
    if (cell != Cell::null()) {
      const std::size_t start = records.bytes.size();
      records.bytes.append(cell.has_value() ? event.batch.text(cell) : unavailable);
      record.value = records.bytes.since(start);
    }
    return std::nullopt;
  }

  std::string name_;
  std::size_t column_;
  bool upsert_;
};

/// The only column, or the only one outside the key.
std::optional<std::size_t> text_column(const Table& table) {
  std::vector<std::size_t> candidates;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (table.columns.size() == 1 || std::ranges::count(table.key, column) == 0) {
      candidates.push_back(column);
    }
  }
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

bool adds_op(const Options& options) {
  return options.envelope == Envelope::append && options.has_changes;
}

Result<> require_fit(const Options& options, const Table& table) {
  const auto unfit = [&](std::string_view why, std::vector<std::string> hints) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("table '{}' {}", printable(table.full_name()), why),
                 .hints = std::move(hints),
                 .recovery = Recovery::needs_operator});
  };
  const bool upsert = options.envelope == Envelope::upsert;
  if (upsert && table.key.empty()) {
    return unfit(
        "has no key, which `envelope: upsert` needs",
        {"Give it a primary key, name its unique columns in `key`, or use another envelope"});
  }
  if (upsert && !table.whole_rows_statement.empty()) {
    return unfit(
        "can leave large values out of its updates, and `envelope: upsert` needs whole rows",
        {"Run: " + table.whole_rows_statement});
  }
  if (options.format == Format::text) {
    return text_column(table) ? Result<>()
                              : unfit("must have one column besides its key for `format: text`",
                                      {"Choose it with `columns`, or use `format: json`"});
  }
  if (adds_op(options) && std::ranges::count(table.columns, op_field, &Column::name) > 0) {
    return unfit("has a column `_op`, which `envelope: append` adds",
                 {"Leave it out with `exclude_columns`, or use another envelope"});
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Encoder>> make_plain_encoder(const Options& options, const Table& table,
                                                    const Registrar& registrar) {
  const Result<> fit = require_fit(options, table);
  auto key = fit ? KeyWriter::make(options, table, registrar) : fail(fit.error());
  if (!key) {
    return fail(key.error());
  }
  if (options.format == Format::text) {
    return std::make_unique<Texts>(std::move(*key), table, *text_column(table), options.envelope);
  }
  const bool bare = !adds_op(options);
  const Syntax& syntax = syntax_of(Part::value, options);
  Fields fields(table, bare ? optional_in_rows(options) : Fields::Optional::all, options, syntax);
  Schema schema = fields.schema(schema_name(options, table, "Value"));
  if (!bare) {
    schema.parts.push_back({.field = op_field});
  }
  auto frame = frame_of(Part::value, schema, options, registrar);
  if (!frame) {
    return fail(frame.error());
  }
  if (bare) {
    return std::make_unique<BareRows>(std::move(*key), std::move(fields), std::move(*frame));
  }
  return std::make_unique<Appends>(std::move(*key), std::move(fields), std::move(*frame), table,
                                   syntax);
}

}  // namespace sinkd::formats
