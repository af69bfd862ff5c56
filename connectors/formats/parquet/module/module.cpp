#include <cstring>

#include "connectors/formats/parquet/module/reader.hpp"
#include "connectors/formats/parquet/module/writer.hpp"

namespace sinkd::formats {
namespace {

class ArrowParquet final : public Parquet {
 public:
  [[nodiscard]] Result<> write(const std::vector<Column>& columns, const StoredBytes& rows,
                               const WriteBytes& write) const override {
    return write_parquet(columns, rows, write);
  }
  [[nodiscard]] std::unique_ptr<ParquetWriter> begin(NumberedColumns columns,
                                                     WriteBytes write) const override {
    return begin_parquet(std::move(columns), std::move(write));
  }
  [[nodiscard]] Result<> read(const NumberedColumns& columns, const StoredBytes& file,
                              const TakeRows& take) const override {
    return read_parquet(columns, file, take);
  }
};

}  // namespace

const Parquet* sinkd_parquet_module(const char* abi) {
  static const ArrowParquet parquet;
  return std::strcmp(abi, SINKD_PARQUET_ABI) == 0 ? &parquet : nullptr;
}

}  // namespace sinkd::formats
