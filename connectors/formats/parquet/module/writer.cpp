// The only file with Arrow's headers, which are slow to compile.
#include "connectors/formats/parquet/module/writer.hpp"

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "connectors/formats/parquet/packed_rows.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;

constexpr std::size_t group_bytes = 8 << 20;
constexpr std::size_t most_rows_in_group = 1 << 19;

NodePtr value_node(const std::string& name, const Column& column) {
  using Stored = parquet::Type;
  constexpr auto microseconds = LogicalType::TimeUnit::MICROS;
  const auto node = [&](Stored::type stored, std::shared_ptr<const LogicalType> logical) {
    const int width = stored == Stored::FIXED_LEN_BYTE_ARRAY ? int{wide_value_bytes} : -1;
    return parquet::schema::PrimitiveNode::Make(name, Repetition::OPTIONAL, std::move(logical),
                                                stored, width);
  };
  switch (column.type) {
    case Type::boolean:
      return node(Stored::BOOLEAN, LogicalType::None());
    case Type::int16:
      return node(Stored::INT32, LogicalType::Int(16, true));
    case Type::int32:
      return node(Stored::INT32, LogicalType::None());
    case Type::int64:
      return node(Stored::INT64, LogicalType::None());
    case Type::float32:
      return node(Stored::FLOAT, LogicalType::None());
    case Type::float64:
      return node(Stored::DOUBLE, LogicalType::None());
    case Type::decimal:
      return node(Stored::FIXED_LEN_BYTE_ARRAY,
                  LogicalType::Decimal(*column.precision, *column.scale));
    case Type::date:
      return node(Stored::INT32, LogicalType::Date());
    case Type::time:
      return node(Stored::INT64, LogicalType::Time(false, microseconds));
    case Type::local_timestamp:
    case Type::timestamp:
      return node(Stored::INT64,
                  LogicalType::Timestamp(column.type == Type::timestamp, microseconds));
    case Type::uuid:
      return node(Stored::FIXED_LEN_BYTE_ARRAY, LogicalType::UUID());
    case Type::bytes:
      return node(Stored::BYTE_ARRAY, LogicalType::None());
    default:
      return node(Stored::BYTE_ARRAY, LogicalType::String());
  }
}

NodePtr column_node(const Column& column) {
  if (!column.array) {
    return value_node(column.name, column);
  }
  const NodePtr items =
      GroupNode::Make("list", Repetition::REPEATED, {value_node("element", column)});
  return GroupNode::Make(column.name, Repetition::OPTIONAL, {items}, LogicalType::List());
}

std::shared_ptr<GroupNode> schema_of(const std::vector<Column>& columns) {
  std::vector<NodePtr> nodes(columns.size());
  std::ranges::transform(columns, nodes.begin(), column_node);
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("schema", Repetition::REQUIRED, nodes));
}

/// How far one packed row has been read.
class Cursor {
 public:
  explicit Cursor(const char* start) : next_(reinterpret_cast<const std::uint8_t*>(start)) {}

  template <typename Value>
  Value take() {
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      const auto length = take<Length>();
      return {length, skip(length)};
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      return Value(skip(wide_value_bytes));
    } else {
      Value value{};
      std::memcpy(&value, skip(sizeof value), sizeof value);
      return value;
    }
  }

 private:
  const std::uint8_t* skip(std::size_t bytes) { return std::exchange(next_, next_ + bytes); }

  const std::uint8_t* next_;
};

/// Hands a column's values to Arrow in runs, since Arrow ends a page only between two runs.
template <typename Stored>
class ColumnFeed {
 public:
  explicit ColumnFeed(parquet::ColumnWriter& writer)
      : writer_(static_cast<parquet::TypedColumnWriter<Stored>&>(writer)),
        is_list_(writer.descr()->max_repetition_level() > 0) {}

  /// Moves each cursor over this column.
  void feed(std::span<Cursor> rows) {
    for (Cursor& row : rows) {
      auto mark = row.take<Mark>();
      add(mark, false, row);
      if (is_list_ && mark >= Mark::null_item) {
        while ((mark = row.take<Mark>()) != Mark::end_of_list) {
          add(mark, true, row);
        }
      }
    }
    flush();
  }

 private:
  using Value = typename Stored::c_type;
  static constexpr std::size_t run_length = 1024;
  static constexpr std::size_t run_bytes = 256 << 10;

  void add(Mark mark, bool continues_list, Cursor& row) {
    if (levels_ == run_length || bytes_ >= run_bytes) {
      flush();
    }
    // In a list, the marks are Parquet's definition levels.
    definitions_[levels_] = is_list_ ? std::to_underlying(mark) : mark == Mark::value;
    repetitions_[levels_++] = continues_list;
    if (mark == Mark::value) {
      values_[count_++] = row.take<Value>();
      if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
        bytes_ += values_[count_ - 1].len;
      }
    }
  }

  void flush() {
    writer_.WriteBatch(static_cast<std::int64_t>(levels_), definitions_.data(), repetitions_.data(),
                       values_.data());
    levels_ = count_ = bytes_ = 0;
  }

  parquet::TypedColumnWriter<Stored>& writer_;
  bool is_list_;
  std::array<std::int16_t, run_length> definitions_{};
  std::array<std::int16_t, run_length> repetitions_{};
  std::array<Value, run_length> values_{};
  std::size_t levels_ = 0;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

template <typename... Stored>
void feed_as_one_of(parquet::ColumnWriter& column, std::span<Cursor> rows) {
  ((column.type() == Stored::type_num ? ColumnFeed<Stored>(column).feed(rows) : void()), ...);
}

void write_group(parquet::RowGroupWriter& group, std::span<Cursor> rows) {
  using namespace parquet;
  for (int column = 0; column < group.num_columns(); ++column) {
    feed_as_one_of<BooleanType, Int32Type, Int64Type, FloatType, DoubleType, ByteArrayType,
                   FLBAType>(*group.NextColumn(), rows);
  }
  group.Close();
}

/// Of the row that starts `packed`. Too much if that is too short to tell.
std::size_t row_size(std::string_view packed) {
  return sizeof(Length) +
         (packed.size() < sizeof(Length) ? 0 : Cursor(packed.data()).take<Length>());
}

/// Removes the whole rows from the start of `packed`.
std::vector<Cursor> take_rows(std::string_view& packed) {
  std::vector<Cursor> rows;
  while (rows.size() < most_rows_in_group && row_size(packed) <= packed.size()) {
    rows.emplace_back(packed.data() + sizeof(Length));
    packed.remove_prefix(row_size(packed));
  }
  return rows;
}

/// Keeps the first error to itself, since Arrow would pass on only its text.
class Output final : public arrow::io::OutputStream {
 public:
  explicit Output(const WriteBytes& write) : write_(write) {}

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
  const WriteBytes& write_;
  std::int64_t position_ = 0;
};

Result<> write_file(const std::vector<Column>& columns, const PackedRows& rows,
                    const std::shared_ptr<Output>& output) {
  // Arrow's own allocator would keep what one file has used.
  const auto properties = parquet::WriterProperties::Builder()
                              .memory_pool(arrow::system_memory_pool())
                              ->compression(parquet::Compression::SNAPPY)
                              ->build();
  const auto file = parquet::ParquetFileWriter::Open(output, schema_of(columns), properties);
  std::size_t wanted = group_bytes;
  for (std::uint64_t offset = 0; offset < rows.size && output->outcome;) {
    const auto packed = rows.read(offset, std::min<std::uint64_t>(wanted, rows.size - offset));
    if (!packed) {
      return fail(packed.error());
    }
    std::string_view rest = *packed;
    if (std::vector<Cursor> group = take_rows(rest); !group.empty()) {
      write_group(*file->AppendRowGroup(), group);
    }
    offset += packed->size() - rest.size();
    wanted = std::max(group_bytes, row_size(rest));
  }
  file->Close();
  return output->outcome;
}

}  // namespace

Result<> write_parquet(const std::vector<Column>& columns, const PackedRows& rows,
                       const WriteBytes& write) {
  try {
    return write_file(columns, rows, std::make_shared<Output>(write));
  } catch (const parquet::ParquetException& error) {
    return fail({.system = "sinkd",
                 .cause = "cannot write Parquet: " + printable(error.what()),
                 .recovery = Recovery::needs_operator});
  }
}

}  // namespace sinkd::formats
