#include "connectors/iceberg/delivery/staging.hpp"

namespace sinkd::iceberg {
namespace {

constexpr std::size_t slice_bytes = 256 << 10;

std::unique_ptr<formats::Encoder> make_packer(const Layout& layout) {
  formats::FlatShape shape = layout.shape;
  std::ranges::transform(layout.fields, shape.columns.begin(), &Field::column);
  // The key serves only to tell when an update has changed it, which texts do as well as any type.
  Table keyed = *layout.source;
  keyed.key.resize(shape.has_changes ? keyed.key.size() : 0);
  std::ranges::for_each(keyed.columns, [](Column& it) { it = {.name = it.name}; });
  return make_row_packer(*formats::KeyWriter::make({}, keyed, {}), std::move(shape));
}

class Appender final : public Staging {
 public:
  Appender(const Layout& layout, const Folder& folder, Spool& spool)
      : packer_(make_packer(layout)), piles_(layout, folder, spool) {}

  void add(const Batch& batch, std::span<const Row> rows, Written& written) override {
    // Of the thread, since a job may stage thousands of tables at once.
    thread_local formats::Records records;
    while (!rows.empty()) {
      records.clear();
      rows = rows.subspan(packer_->encode(batch, rows, slice_bytes, records));
      for (const formats::Record& record : records.list) {
        piles_.add(records.bytes[record.value]);
        written.bytes += record.value.size;
      }
      written.messages += records.list.size();
      std::ranges::move(records.refusals, std::back_inserter(written.refusals));
    }
  }

  [[nodiscard]] Weight weight() const override {
    return {.bytes_in_memory = piles_.bytes_in_memory(), .partitions = piles_.partitions()};
  }

  Result<> unload(std::size_t of_all, Call& call) override { return piles_.unload(of_all, call); }

  Result<> seal(Parcel& parcel, Call& call) override {
    Result<Files> files = piles_.finish(call);
    if (!files) {
      return fail(files.error());
    }
    parcel.later_files = std::move(*files);
    return {};
  }

 private:
  std::unique_ptr<formats::Encoder> packer_;
  Piles piles_;
};

}  // namespace

std::unique_ptr<Staging> make_appender(const Layout& layout, const Folder& folder, Spool& spool) {
  return std::make_unique<Appender>(layout, folder, spool);
}

}  // namespace sinkd::iceberg
