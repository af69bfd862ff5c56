#include "connectors/directory/export_reader.hpp"

#include <fmt/core.h>

#include "connectors/directory/errors.hpp"
#include "connectors/formats/parquet/packed_cells.hpp"
#include "connectors/formats/readback/csv_form.hpp"
#include "connectors/formats/readback/messages.hpp"
#include "connectors/formats/readback/packed_form.hpp"

namespace sinkd::directory {
namespace {

constexpr std::size_t bytes_a_read = 256 << 10;
/// PostgreSQL's largest value is this. Past it, a quote or a line end is missing.
constexpr std::size_t longest_record = 1 << 30;

Result<formats::StoredBytes> bytes_in(const Path& path, Call& call) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  Result<File> file = error ? fail(cannot("read", path, error.value())) : File::to_read(path);
  if (!file) {
    return fail(file.error());
  }
  return formats::StoredBytes{.size = size,
                              .read = [&call, it = std::make_shared<File>(std::move(*file))](
                                          std::uint64_t offset, std::size_t count) {
                                call.moved("reading the files");
                                return call.stopped() ? fail(passing_error("stopped"))
                                                      : it->read(offset, count);
                              }};
}

/// Of a format in which each record ends with its line.
class TextReader : public ExportReader {
 public:
  explicit TextReader(std::size_t index) : index_(index) {}

  Result<> read(const Path& path, WallTime written_at, Register& found, Call& call) final {
    const auto file = bytes_in(path, call);
    if (!file) {
      return fail(file.error());
    }
    std::string buffer;
    std::uint64_t offset = 0;  // Of the buffer.
    const auto hear = [&](std::string_view record) {
      const std::uint64_t start = std::exchange(offset, offset + record.size());
      record.remove_suffix(record.ends_with("\r\n") ? 2 : static_cast<int>(record.ends_with('\n')));
      if (!take(record, start == 0, {.order = ++order_, .written_at = written_at}, found)) {
        found.add_stray(index_, fmt::format("{} at offset {}", path.native(), start));
      }
    };
    for (std::uint64_t next = 0; next < file->size; next = offset + buffer.size()) {
      const auto more = file->read(
          next, std::min<std::uint64_t>(std::max(bytes_a_read, buffer.size()), file->size - next));
      if (!more) {
        return fail(more.error());
      }
      std::string_view rest = buffer += *more;
      while (const std::size_t size = first_record_size(rest)) {
        hear(std::exchange(rest, rest.substr(size)).substr(0, size));
      }
      if (!rest.empty() && (offset + rest.size() == file->size || rest.size() > longest_record)) {
        hear(std::exchange(rest, {}));
      }
      buffer.erase(0, buffer.size() - rest.size());
    }
    return {};
  }

 protected:
  std::size_t index_;

 private:
  [[nodiscard]] virtual std::size_t first_record_size(std::string_view text) const = 0;
  /// False if it is no record.
  virtual bool take(std::string_view record, bool is_first, const formats::FlatForm::Place& place,
                    Register& found) = 0;

  std::uint64_t order_ = 0;
};

class JsonLinesReader final : public TextReader {
 public:
  JsonLinesReader(std::size_t index, std::unique_ptr<formats::MessageReader> messages)
      : TextReader(index), messages_(std::move(messages)) {}

  formats::TableForm& form() override { return messages_->form(0); }

 private:
  [[nodiscard]] std::size_t first_record_size(std::string_view text) const override {
    return text.find('\n') + 1;
  }

  bool take(std::string_view record, bool /*is_first*/, const formats::FlatForm::Place& place,
            Register& found) override {
    return messages_->read({.value = record, .order = place.order, .written_at = place.written_at},
                           found) == true;
  }

  std::unique_ptr<formats::MessageReader> messages_;
};

class CsvReader final : public TextReader {
 public:
  CsvReader(std::size_t index, formats::CsvForm form) : TextReader(index), form_(std::move(form)) {}

  formats::TableForm& form() override { return form_; }

 private:
  [[nodiscard]] std::size_t first_record_size(std::string_view text) const override {
    return formats::CsvForm::first_record_size(text);
  }

  bool take(std::string_view record, bool is_first, const formats::FlatForm::Place& place,
            Register& found) override {
    if (is_first) {
      form_.read_header(record);
    }
    return is_first || form_.read(found, index_, record, place);
  }

  formats::CsvForm form_;
};

class ParquetReader final : public ExportReader {
 public:
  ParquetReader(std::size_t index, formats::PackedForm form)
      : index_(index), form_(std::move(form)) {
    formats::NumberedColumns stored;
    for (Column& column : formats::parquet_columns(form_.columns())) {
      column.type = column.type == Type::int16 ? Type::int32 : column.type;
      stored.push_back({.column = std::move(column)});
    }
    form_.store_as(std::move(stored));
  }

  formats::TableForm& form() override { return form_; }

  Result<> read(const Path& path, WallTime written_at, Register& found, Call& call) override {
    const auto take = [&](std::string_view rows) -> Result<> {
      while (!rows.empty()) {
        form_.read(found, index_, formats::take_row(rows),
                   {.order = ++order_, .written_at = written_at});
      }
      return {};
    };
    const auto parquet = formats::load_parquet();
    const auto file = parquet ? bytes_in(path, call) : fail(parquet.error());
    if (!file) {
      return fail(file.error());
    }
    Result<> read = (*parquet)->read(form_.stored(), *file, take);
    if (!read && read.error().system == "parquet") {
      found.add_stray(
          index_, fmt::format("{}, which cannot be read: {}", path.native(), read.error().cause));
      return {};
    }
    return read;
  }

 private:
  std::size_t index_;
  formats::PackedForm form_;
  std::uint64_t order_ = 0;
};

}  // namespace

Result<std::unique_ptr<ExportReader>> make_export_reader(const formats::FileOptions& options,
                                                         const TableRef& table, std::size_t index,
                                                         std::string_view node) {
  if (options.format == formats::FileFormat::csv) {
    return std::make_unique<CsvReader>(
        index, formats::CsvForm(table, options.has_changes, node, options.escape_formulas));
  }
  if (options.format == formats::FileFormat::parquet) {
    return std::make_unique<ParquetReader>(index,
                                           formats::PackedForm(table, options.has_changes, node));
  }
  auto messages = formats::make_message_reader(
      {.senders = {{.index = index, .table = std::make_shared<Table>(formats::with_texts(*table))}},
       .options = {.has_changes = options.has_changes},
       .node = std::string(node),
       .has_keys = false});
  if (!messages) {
    return fail(messages.error());
  }
  return std::make_unique<JsonLinesReader>(index, std::move(*messages));
}

}  // namespace sinkd::directory
