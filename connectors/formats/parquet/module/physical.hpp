#pragma once

#include <parquet/exception.h>
#include <parquet/types.h>

namespace sinkd::formats {

/// Calls `visit` with a value of Arrow's class for that physical type.
auto with_stored_type(parquet::Type::type type, const auto& visit) {
  switch (type) {
    case parquet::Type::BOOLEAN:
      return visit(parquet::BooleanType());
    case parquet::Type::INT32:
      return visit(parquet::Int32Type());
    case parquet::Type::INT64:
      return visit(parquet::Int64Type());
    case parquet::Type::FLOAT:
      return visit(parquet::FloatType());
    case parquet::Type::DOUBLE:
      return visit(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY:
      return visit(parquet::ByteArrayType());
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return visit(parquet::FLBAType());
    default:
      throw parquet::ParquetException("it has a column of type ", parquet::TypeToString(type));
  }
}

}  // namespace sinkd::formats
