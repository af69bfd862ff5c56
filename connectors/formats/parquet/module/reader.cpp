#include "connectors/formats/parquet/module/reader.hpp"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "connectors/formats/parquet/module/physical.hpp"
#include "connectors/formats/parquet/packed_rows.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

using parquet::ParquetException;

constexpr std::size_t handful_bytes = 256 << 10;
constexpr std::int64_t buffer_bytes_of_all_columns = 8 << 20;
constexpr std::int64_t least_buffer_bytes = 64 << 10;

/// Keeps the first error to itself, since Arrow would pass on only its text.
class Input final : public arrow::io::RandomAccessFile {
 public:
  explicit Input(const StoredBytes& file) : file_(file) {}

  using RandomAccessFile::Read;
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    const auto offset = static_cast<std::uint64_t>(position_);
    Result<std::string> bytes = file_.read(
        offset,
        std::min(static_cast<std::uint64_t>(size), file_.size - std::min(offset, file_.size)));
    if (!bytes) {
      error = bytes.error();
      return arrow::Status::IOError("unreadable");
    }
    position_ += std::ssize(*bytes);
    return arrow::Buffer::FromString(std::move(*bytes));
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    return Read(size).Map([&](const std::shared_ptr<arrow::Buffer>& bytes) {
      std::memcpy(out, bytes->data(), static_cast<std::size_t>(bytes->size()));
      return bytes->size();
    });
  }
  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> GetSize() override { return static_cast<std::int64_t>(file_.size); }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  std::optional<Error> error;

 private:
  const StoredBytes& file_;
  std::int64_t position_ = 0;
};

template <typename T>
void put(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Packs one column's cells, row by row.
class Cells {
 public:
  virtual ~Cells() = default;
  virtual void pack_next(std::string& out) = 0;
};

class ConstantCells final : public Cells {
 public:
  explicit ConstantCells(std::string cell) : cell_(std::move(cell)) {}
  void pack_next(std::string& out) override { out += cell_; }

 private:
  std::string cell_;
};

template <typename Stored>
class StoredCells final : public Cells {
 public:
  StoredCells(std::shared_ptr<parquet::ColumnReader> reader, Type type)
      : reader_(std::static_pointer_cast<parquet::TypedColumnReader<Stored>>(std::move(reader))),
        type_(type) {}

  void pack_next(std::string& out) override {
    if (!has_more()) {
      throw ParquetException("a column ends before its rows do");
    }
    if (column_.max_repetition_level() == 0) {
      pack_item(out, Mark::null);
    } else if (definitions_[level_] < level_of_items_) {
      put(out, definitions_[level_++] + 1 == level_of_items_ ? Mark::empty_list : Mark::null);
    } else {
      pack_item(out, Mark::null_item);
      while (has_more() && repetitions_[level_] > 0) {
        pack_item(out, Mark::null_item);
      }
      put(out, Mark::end_of_list);
    }
  }

 private:
  using Value = typename Stored::c_type;
  static constexpr std::int64_t run_length = 1024;

  /// Values point into their page, and so last only until the next run is read.
  bool has_more() {
    if (level_ == levels_) {
      std::int64_t values = 0;
      levels_ = static_cast<std::size_t>(reader_->ReadBatch(
          run_length, definitions_.data(), repetitions_.data(), values_.data(), &values));
      level_ = value_ = 0;
    }
    return level_ < levels_;
  }

  void pack_item(std::string& out, Mark if_null) {
    const bool present = definitions_[level_++] == column_.max_definition_level();
    put(out, present ? Mark::value : if_null);
    if (present) {
      pack_value(out, values_[value_++]);
    }
  }

  void pack_value(std::string& out, const Value& value) const {
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      pack_bytes(out, value.ptr, value.len);
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      pack_bytes(out, value.ptr, static_cast<Length>(column_.type_length()));
    } else if (type_ == Type::decimal) {
      out += big_endian(static_cast<Int128>(value), wide_value_bytes);
    } else if (type_ == Type::int64) {
      put(out, static_cast<std::int64_t>(value));
    } else if (type_ == Type::float64) {
      put(out, static_cast<double>(value));
    } else {
      put(out, value);
    }
  }

  void pack_bytes(std::string& out, const std::uint8_t* start, Length length) const {
    const std::string_view bytes(reinterpret_cast<const char*>(start), length);
    if (type_ == Type::decimal || type_ == Type::uuid) {
      out += big_endian(number_in(bytes), wide_value_bytes);
    } else {
      put(out, length);
      out += bytes;
    }
  }

  std::shared_ptr<parquet::TypedColumnReader<Stored>> reader_;
  Type type_;
  const parquet::ColumnDescriptor& column_ = *reader_->descr();
  int level_of_items_ =
      column_.max_definition_level() - (column_.schema_node()->is_optional() ? 1 : 0);
  std::array<std::int16_t, run_length> definitions_{};
  std::array<std::int16_t, run_length> repetitions_{};
  std::array<Value, run_length> values_{};
  std::size_t levels_ = 0;
  std::size_t level_ = 0;
  std::size_t value_ = 0;
};

bool counts_microseconds(const parquet::LogicalType& type) {
  constexpr auto microseconds = parquet::LogicalType::TimeUnit::MICROS;
  return type.is_time()
             ? static_cast<const parquet::TimeLogicalType&>(type).time_unit() == microseconds
             : type.is_timestamp() &&
                   static_cast<const parquet::TimestampLogicalType&>(type).time_unit() ==
                       microseconds;
}

bool reads_as(const parquet::ColumnDescriptor& stored, const Column& column) {
  using Stored = parquet::Type;
  const Stored::type type = stored.physical_type();
  switch (column.type) {
    case Type::boolean:
      return type == Stored::BOOLEAN;
    case Type::int32:
    case Type::date:
      return type == Stored::INT32;
    case Type::int64:
      return type == Stored::INT32 || type == Stored::INT64;
    case Type::float32:
      return type == Stored::FLOAT;
    case Type::float64:
      return type == Stored::FLOAT || type == Stored::DOUBLE;
    case Type::decimal:
      return stored.logical_type()->is_decimal() && stored.type_scale() == column.scale;
    case Type::time:
    case Type::local_timestamp:
    case Type::timestamp:
      return counts_microseconds(*stored.logical_type());
    case Type::uuid:
      return type == Stored::FIXED_LEN_BYTE_ARRAY;
    default:
      return type == Stored::BYTE_ARRAY;
  }
}

std::unique_ptr<Cells> cells_of(const NumberedColumn& wanted, parquet::RowGroupReader& group) {
  const parquet::SchemaDescriptor& schema = *group.metadata()->schema();
  for (int index = 0; index < schema.num_columns() && !wanted.constant; ++index) {
    const parquet::ColumnDescriptor& stored = *schema.Column(index);
    const int id = schema.GetColumnRoot(index)->field_id();
    const bool is_by_name = wanted.id < 0;
    if (id < 0 && !is_by_name) {
      throw ParquetException("its columns have no field ids");
    }
    if (is_by_name ? schema.GetColumnRoot(index)->name() != wanted.column.name : id != wanted.id) {
      continue;
    }
    if (!reads_as(stored, wanted.column) ||
        stored.max_repetition_level() != (wanted.column.array ? 1 : 0)) {
      throw ParquetException("its column '", wanted.column.name, "' is not of the table's type");
    }
    return with_stored_type(
        stored.physical_type(), [&]<typename Stored>(Stored) -> std::unique_ptr<Cells> {
          return std::make_unique<StoredCells<Stored>>(group.Column(index), wanted.column.type);
        });
  }
  return std::make_unique<ConstantCells>(
      wanted.constant.value_or(std::string(1, static_cast<char>(Mark::null))));
}

Result<> read_group(const NumberedColumns& columns, parquet::RowGroupReader& group,
                    const TakeRows& take) {
  std::vector<std::unique_ptr<Cells>> sources(columns.size());
  std::ranges::transform(columns, sources.begin(),
                         [&](const NumberedColumn& column) { return cells_of(column, group); });
  std::string rows;
  for (std::int64_t left = group.metadata()->num_rows(); left > 0; rows.clear()) {
    for (; left > 0 && rows.size() < handful_bytes; --left) {
      const std::size_t start = rows.size();
      put(rows, Length());
      for (const auto& source : sources) {
        source->pack_next(rows);
      }
      const auto length = static_cast<Length>(rows.size() - start - sizeof(Length));
      std::memcpy(rows.data() + start, &length, sizeof length);
    }
    if (Result<> taken = take(rows); !taken) {
      return taken;
    }
  }
  return {};
}

}  // namespace

Result<> read_parquet(const NumberedColumns& columns, const StoredBytes& file,
                      const TakeRows& take) {
  const auto input = std::make_shared<Input>(file);
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();
  properties.set_buffer_size(
      std::max(least_buffer_bytes, buffer_bytes_of_all_columns / (std::ssize(columns) + 1)));
  try {
    const auto reader = parquet::ParquetFileReader::Open(input, properties);
    Result<> read;
    for (int group = 0; group < reader->metadata()->num_row_groups() && read; ++group) {
      read = read_group(columns, *reader->RowGroup(group), take);
    }
    return read;
  } catch (const ParquetException& error) {
    return fail(input->error.value_or(Error{.system = "parquet",
                                            .cause = printable(error.what()),
                                            .recovery = Recovery::needs_operator}));
  }
}

}  // namespace sinkd::formats
