#include <cstring>

#include "connectors/formats/parquet/module/writer.hpp"

namespace sinkd::formats {
namespace {

class ArrowParquet final : public Parquet {
 public:
  [[nodiscard]] Result<> write(const std::vector<Column>& columns, const PackedRows& rows,
                               const WriteBytes& write) const override {
    return write_parquet(columns, rows, write);
  }
};

}  // namespace

const Parquet* sinkd_parquet_module(const char* abi) {
  static const ArrowParquet parquet;
  return std::strcmp(abi, SINKD_PARQUET_ABI) == 0 ? &parquet : nullptr;
}

}  // namespace sinkd::formats
