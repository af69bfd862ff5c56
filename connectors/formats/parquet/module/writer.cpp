#include "connectors/formats/parquet/module/writer.hpp"

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "connectors/formats/parquet/module/feed.hpp"
#include "connectors/formats/parquet/module/physical.hpp"
#include "connectors/formats/parquet/module/schema.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

constexpr std::size_t slice_bytes = 256 << 10;

struct Layout {
  parquet::Compression::type compression;
  std::size_t group_bytes;  ///< Of packed rows.
  std::int64_t dictionary_bytes;
};

constexpr Layout of_exports{parquet::Compression::SNAPPY, 8 << 20, 1 << 20};
/// Hashing costs more than all else, so a column of mostly distinct values gives it up early.
constexpr Layout of_tables{parquet::Compression::ZSTD, 32 << 20, 64 << 10};

/// Of the row that starts `packed`. Too much if that is too short to tell.
std::size_t row_size(std::string_view packed) {
  return sizeof(Length) +
         (packed.size() < sizeof(Length) ? 0 : Cursor(packed.data()).take<Length>());
}

/// Removes some whole rows from the start of `packed`: few enough to stay in the processor's cache.
std::vector<Cursor> take_rows(std::string_view& packed) {
  std::vector<Cursor> rows;
  const std::size_t size = packed.size();
  while (size - packed.size() < slice_bytes && row_size(packed) <= packed.size()) {
    rows.emplace_back(packed.data() + sizeof(Length));
    packed.remove_prefix(row_size(packed));
  }
  return rows;
}

/// Keeps the first error to itself, since Arrow would pass on only its text.
class Output final : public arrow::io::OutputStream {
 public:
  explicit Output(WriteBytes write) : write_(std::move(write)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    if (outcome) {
      outcome = write_({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    }
    position_ += size;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  Result<> outcome;

 private:
  WriteBytes write_;
  std::int64_t position_ = 0;
};

/// See FileFacts::OfColumn.
std::string bound_from(std::string plain, const parquet::ColumnDescriptor& column) {
  if (column.logical_type()->is_decimal() &&
      column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY) {
    std::ranges::reverse(plain);
  }
  return plain;
}

template <typename Stored>
void add_statistics(const parquet::FileMetaData& file, int index, FileFacts::OfColumn& facts) {
  const parquet::ColumnDescriptor* const column = file.schema()->Column(index);
  const auto whole = parquet::MakeStatistics<Stored>(column, arrow::system_memory_pool());
  bool bounded = true;
  for (int group = 0; group < file.num_row_groups(); ++group) {
    const auto chunk = file.RowGroup(group)->ColumnChunk(index);
    const auto part =
        std::static_pointer_cast<parquet::TypedStatistics<Stored>>(chunk->statistics());
    facts.bytes += chunk->total_compressed_size();
    facts.nulls += part->null_count();
    // Arrow leaves out a bound that is very long.
    bounded = bounded && (part->HasMinMax() || part->null_count() == chunk->num_values());
    whole->Merge(*part);
  }
  if (bounded && whole->HasMinMax()) {
    facts.least = bound_from(whole->EncodeMin(), *column);
    facts.greatest = bound_from(whole->EncodeMax(), *column);
  }
}

class Writer final : public ParquetWriter {
 public:
  Writer(NumberedColumns columns, const Layout& layout, WriteBytes write)
      : columns_(std::move(columns)),
        layout_(layout),
        output_(std::make_shared<Output>(std::move(write))) {
    facts_.columns.resize(columns_.size());
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Arrow's destructor would finish the file.
  ~Writer() override { output_->outcome = fail({}); }

  Result<> append(std::string_view rows) override { return append_whole_rows(rows); }

  /// Leaves the start of a row in `packed`.
  Result<> append_whole_rows(std::string_view& packed) {
    return guarded([&] {
      while (row_size(packed) <= packed.size()) {
        const std::size_t before = packed.size();
        std::vector<Cursor> rows = take_rows(packed);
        add(rows, before - packed.size());
      }
    });
  }

  Result<FileFacts> finish() override {
    const Result<> finished = guarded([&] {
      file_->Close();
      describe(*file_->metadata());
    });
    return finished ? Result<FileFacts>(facts_) : fail(finished.error());
  }

 private:
  Result<> guarded(const auto& work) {
    try {
      if (!file_) {
        open();
      }
      work();
      return output_->outcome;
    } catch (const parquet::ParquetException& error) {
      return fail({.system = "sinkd",
                   .cause = "cannot write Parquet: " + printable(error.what()),
                   .recovery = Recovery::needs_operator});
    }
  }

  void open() {
    // Arrow's own allocator would keep what one file has used.
    const auto properties = parquet::WriterProperties::Builder()
                                .memory_pool(arrow::system_memory_pool())
                                ->compression(layout_.compression)
                                ->dictionary_pagesize_limit(layout_.dictionary_bytes)
                                ->build();
    file_ = parquet::ParquetFileWriter::Open(output_, schema_of(columns_), properties);
  }

  void add(std::span<Cursor> rows, std::size_t bytes) {
    if (group_ == nullptr || group_bytes_ >= layout_.group_bytes) {
      group_ = file_->AppendBufferedRowGroup();
      group_bytes_ = 0;
    }
    group_bytes_ += bytes;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      parquet::ColumnWriter& column = *group_->column(static_cast<int>(index));
      facts_.columns[index].nans += with_stored_type(column.type(), [&]<typename Stored>(Stored) {
        return ColumnFeed<Stored>(column).feed(rows);
      });
    }
  }

  void describe(const parquet::FileMetaData& file) {
    facts_.rows = file.num_rows();
    for (int group = 0; group < file.num_row_groups(); ++group) {
      facts_.group_offsets.push_back(file.RowGroup(group)->file_offset());
    }
    for (int index = 0; index < file.num_columns(); ++index) {
      with_stored_type(file.schema()->Column(index)->physical_type(), [&]<typename Stored>(Stored) {
        add_statistics<Stored>(file, index, facts_.columns[static_cast<std::size_t>(index)]);
      });
    }
  }

  NumberedColumns columns_;
  Layout layout_;
  std::shared_ptr<Output> output_;
  std::unique_ptr<parquet::ParquetFileWriter> file_;
  parquet::RowGroupWriter* group_ = nullptr;
  std::size_t group_bytes_ = 0;
  FileFacts facts_;
};

}  // namespace

Result<> write_parquet(const std::vector<Column>& columns, const StoredBytes& rows,
                       const WriteBytes& write) {
  NumberedColumns unnumbered(columns.size());
  std::ranges::transform(columns, unnumbered.begin(),
                         [](const Column& column) { return NumberedColumn{.column = column}; });
  Writer writer(std::move(unnumbered), of_exports, write);
  std::size_t wanted = slice_bytes;
  for (std::uint64_t offset = 0; offset < rows.size;) {
    const auto packed = rows.read(offset, std::min<std::uint64_t>(wanted, rows.size - offset));
    if (!packed) {
      return fail(packed.error());
    }
    std::string_view rest = *packed;
    if (Result<> appended = writer.append_whole_rows(rest); !appended) {
      return appended;
    }
    offset += packed->size() - rest.size();
    wanted = std::max(slice_bytes, row_size(rest));
  }
  const Result<FileFacts> finished = writer.finish();
  return finished ? Result<>() : fail(finished.error());
}

std::unique_ptr<ParquetWriter> begin_parquet(NumberedColumns columns, WriteBytes write) {
  return std::make_unique<Writer>(std::move(columns), of_tables, std::move(write));
}

}  // namespace sinkd::formats
