#include "connectors/iceberg/table/rows.hpp"

#include "connectors/iceberg/format/packed.hpp"
#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

constexpr std::size_t slice_bytes = 256 << 10;
/// Up to here, one request for all costs less than one for each column.
constexpr std::int64_t small_file_bytes = 2 << 20;

const Fields& delete_fields() {
  static const Fields fields{
      {.column = {.name = "file_path"}, .id = deleted_path_id, .required = true},
      {.column = {.name = "pos", .type = Type::int64},
       .id = deleted_position_id,
       .required = true}};
  return fields;
}

std::string packed_text(std::string_view text) {
  return std::string(bytes_of(Mark::value))
      .append(bytes_of(static_cast<Length>(text.size())))
      .append(text);
}

File blank_beside(const File& data) {
  return {.spec_id = data.spec_id, .partition = data.partition};
}

}  // namespace

Result<> read_rows(const Head& head, const File& file, const Fields& fields,
                   const formats::TakeRows& take) {
  const auto module = formats::load_parquet();
  if (!module) {
    return fail(module.error());
  }
  Call& call = head.call();
  const auto size = static_cast<std::uint64_t>(file.bytes);
  const auto read_part = [&](std::uint64_t offset, std::size_t count) {
    return head.folder().storage().read_part(file.path, offset, count, call);
  };
  const Result<std::string> whole = file.bytes <= small_file_bytes ? read_part(0, size) : "";
  if (!whole) {
    return fail(whole.error());
  }
  const formats::StoredBytes bytes{
      .size = size, .read = [&](std::uint64_t offset, std::size_t count) {
        return offset < whole->size() ? whole->substr(offset, count) : read_part(offset, count);
      }};
  Result<> read = (*module)->read(fields, bytes, [&](std::string_view rows) -> Result<> {
    call.moved("reading Parquet files");
    return call.stopped() ? fail(passing_error("stopped while reading a file")) : take(rows);
  });
  return read || read.error().system != "parquet"
             ? read
             : fail(unreadable_file(file.path, read.error().cause));
}

Result<Deleted> read_deleted(const Head& head, const Part& part) {
  Deleted deleted(static_cast<std::size_t>(part.data->rows));
  const std::string path = packed_text(part.data->path);
  const auto mark = [&](std::string_view rows) -> Result<> {
    while (!rows.empty()) {
      std::string_view cells = cells_of(take_row(rows));
      if (take_cell(cells, delete_fields().front().column) != path ||
          cells.size() == sizeof(Mark)) {
        continue;
      }
      const auto position = value_at<std::uint64_t>(cells.substr(sizeof(Mark)));
      if (position < deleted.size()) {
        deleted[position] = true;
      }
    }
    return {};
  };
  for (const FileRef& file : part.deletes) {
    if (const Result<> read = read_rows(head, *file, delete_fields(), mark); !read) {
      return fail(read.error());
    }
  }
  return deleted;
}

Result<> write_deleted(const Head& head, const File& data, const Deleted& deleted, Files& written) {
  File blank = blank_beside(data);
  blank.content = Content::position_deletes;
  blank.referenced = data.path;
  FileWriter writer(head.folder(), delete_fields(), blank);
  std::string start = packed_text(data.path).append(bytes_of(Mark::value));
  start.insert(0, bytes_of(static_cast<Length>(start.size() + sizeof(std::uint64_t))));
  std::string rows;
  Result<> done;
  for (std::uint64_t position = 0; position < deleted.size() && done; ++position) {
    if (deleted[position]) {
      rows.append(start).append(bytes_of(position));
    }
    if (rows.size() >= slice_bytes || position + 1 == deleted.size()) {
      done = writer.append(rows, head.call());
      rows.clear();
    }
  }
  return done ? writer.finish(written, head.call()) : done;
}

Rewriter::Rewriter(const Head& head, const File& sample,
                   const std::map<int, std::string>& constants)
    : head_(head),
      fields_(head.table().schema.fields),
      writer_(head.folder(), fields_, blank_beside(sample)) {
  for (Field& field : fields_) {
    if (const auto constant = constants.find(field.id); constant != constants.end()) {
      field.constant = constant->second;
    }
  }
}

Result<> Rewriter::add(const File& data, const Deleted& deleted) {
  if (const Fields& alien = head_.table().schema.alien_fields; !alien.empty()) {
    return fail(table_error(head_.name(),
                            fmt::format("has the column '{}', whose type sinkd cannot copy",
                                        printable(alien.front().column.name)),
                            {"Drop that column, or use `deletes: position`."}));
  }
  std::size_t position = 0;
  std::string kept;
  Result<> copied = read_rows(head_, data, fields_, [&](std::string_view rows) {
    for (kept.clear(); !rows.empty(); ++position) {
      const std::string_view row = take_row(rows);
      kept += position < deleted.size() && deleted[position] ? std::string_view() : row;
    }
    return writer_.append(kept, head_.call());
  });
  return !copied || position == deleted.size()
             ? copied
             : fail(unreadable_file(data.path, "it has another count of rows than is listed"));
}

}  // namespace sinkd::iceberg
