#include "connectors/sql/rereading.hpp"

namespace sinkd::sql {
namespace {

constexpr std::size_t reread_batch_bytes = 512 << 10;

class LoadRereading final : public Rereading {
 public:
  explicit LoadRereading(std::unique_ptr<Source> load) : load_(std::move(load)) {}
  ~LoadRereading() override { load_->close(); }

  Result<Tables> open(const std::vector<std::string>& skipped, Call& call) override {
    Progress progress;
    for (const std::string& table : skipped) {
      apply_delta(progress, load_->mark({.start = Start::present, .table = table}, {}));
    }
    Result<Source::Opened> opened = load_->open(progress, Start::beginning, call);
    if (!opened) {
      return fail(opened.error());
    }
    for (const CopyProgress& copy : load_->tend(call).copies) {
      rows_estimated_ += copy.rows_estimated;
    }
    return std::move(opened->tables);
  }

  Result<> read(Batch& batch, Call& call) override {
    return load_->read(batch, {.max_bytes = reread_batch_bytes}, call);
  }

  [[nodiscard]] std::uint64_t rows_estimated() const override { return rows_estimated_; }

 private:
  std::unique_ptr<Source> load_;
  std::uint64_t rows_estimated_ = 0;
};

}  // namespace

std::unique_ptr<Rereading> reread(std::unique_ptr<Source> load) {
  return std::make_unique<LoadRereading>(std::move(load));
}

}  // namespace sinkd::sql
