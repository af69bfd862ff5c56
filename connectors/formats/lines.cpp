#include "connectors/formats/lines.hpp"

#include <algorithm>
#include <utility>

#include "connectors/formats/fields.hpp"
#include "connectors/formats/frame.hpp"

namespace sinkd::formats {
namespace {

std::size_t body_of(const Table& table) {
  const auto body = std::ranges::find(table.columns, Role::body, &Column::role);
  return static_cast<std::size_t>(body - table.columns.begin());
}

class LineEncoder : public Encoder {
 protected:
  void begin_run() override { key_ = {}; }

 private:
  virtual Outcome write_value(const Batch& batch, const Row& row, Buffer& out) = 0;

  Outcome encode_row(const Batch& batch, const Row& row, Records& records) final {
    Buffer& out = records.bytes;
    if (!key_ || row.origin != origin_) {
      const std::size_t start = out.size();
      out.append(batch.origins[row.origin].key);
      key_ = out.since(start);
      origin_ = row.origin;
    }
    const std::size_t start = out.size();
    Outcome outcome = write_value(batch, row, out);
    records.list.push_back({.key = key_, .value = out.since(start)});
    return outcome;
  }

  std::uint32_t origin_ = 0;
  Range key_;  ///< Of that origin.
};

class TextLines final : public LineEncoder {
 public:
  explicit TextLines(const Table& table) : body_(body_of(table)) {}

 private:
  Outcome write_value(const Batch& batch, const Row& row, Buffer& out) override {
    out.append(batch.text(batch.cells[row.after + body_]));
    return std::nullopt;
  }

  std::size_t body_;
};

/// An object up to the end of its last member, ready to take more.
std::string_view left_open(std::string_view object) {
  object.remove_suffix(1);
  return object.substr(0, object.find_last_not_of(" \t\r\n") + 1);
}

/// An object with the columns that are not absent, or the row's own document.
class JsonLines final : public LineEncoder {
 public:
  JsonLines(const Table& table, const Options& options) : body_(body_of(table)) {
    for (const Column& column : table.columns) {
      members_.push_back({.label = json_syntax().label(column.name, true),
                          .coding = coding_of(column, options, json_syntax()),
                          .role = column.role});
    }
  }

 private:
  struct Member {
    std::string label;
    Coding coding;
    Role role = Role::value;
    Memo<Cell> latest;

    void write(Buffer& out, const Batch& batch, Cell cell) {
      latest.write(out, cell, [&] {
        out.append(label);
        if (cell.has_value()) {
          coding.write(out, batch.text(cell));  // A line has no value that could misfit.
        } else {
          out.append("null");
        }
      });
    }
  };

  void begin_run() override {
    LineEncoder::begin_run();
    for (Member& member : members_) {
      member.latest.forget();
    }
  }

  Outcome write_value(const Batch& batch, const Row& row, Buffer& out) override {
    const Cells cells(&batch.cells[row.after], members_.size());
    const std::string_view document = row.document ? batch.text(cells[body_]) : "{}";
    const std::string_view opening = left_open(document);
    out.append(opening);
    const std::size_t bare = out.size();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      Member& member = members_[column];
      if (cells[column] == Cell::absent() || (row.document && member.role != Role::value)) {
        continue;
      }
      if (out.text().back() != '{') {
        out.append(',');
      }
      member.write(out, batch, cells[column]);
    }
    // A document that gains nothing keeps its every byte.
    out.append(out.size() == bare ? document.substr(opening.size()) : "}");
    return std::nullopt;
  }

  std::vector<Member> members_;
  std::size_t body_;
};

class AvroLines final : public LineEncoder {
 public:
  AvroLines(Fields fields, Frame frame) : fields_(std::move(fields)), frame_(std::move(frame)) {}

 private:
  Outcome write_value(const Batch& batch, const Row& row, Buffer& out) override {
    frame_.open(out);
    return fields_.write(out, batch, batch.after(row), Absent::blank);
  }

  Fields fields_;
  Frame frame_;
};

}  // namespace

Result<std::unique_ptr<Encoder>> make_line_encoder(const Options& options, const Table& table,
                                                   const Registrar& registrar) {
  if (options.format == Format::text) {
    return std::make_unique<TextLines>(table);
  }
  if (options.format == Format::json) {
    return std::make_unique<JsonLines>(table, options);
  }
  // One name for every sink, so that they can share a topic.
  Fields fields(table, Fields::Optional::no_others, options, avro_syntax());
  auto frame = frame_of(Part::value, fields.schema("sinkd.Line"), options, registrar);
  if (!frame) {
    return fail(frame.error());
  }
  return std::make_unique<AvroLines>(std::move(fields), std::move(*frame));
}

}  // namespace sinkd::formats
