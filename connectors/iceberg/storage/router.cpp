#include "connectors/iceberg/storage/router.hpp"

#include <algorithm>

#include "connectors/iceberg/storage/local.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "connectors/iceberg/storage/s3/storage.hpp"

namespace sinkd::iceberg {
namespace {

class Router : public Storage {
 public:
  explicit Router(s3::Service s3) : s3_(s3::make_storage(std::move(s3))) {}

  Result<std::unique_ptr<Upload>> create(const std::string& location, Call& call) override {
    return home_of(location).create(location, call);
  }

  Result<> sync(Call& call) override {
    const Result<> synced = local_->sync(call);
    return synced ? s3_->sync(call) : synced;
  }

  Result<std::string> read(const std::string& location, Call& call) override {
    return home_of(location).read(location, call);
  }

  Result<std::string> read_part(const std::string& location, std::uint64_t offset, std::size_t size,
                                Call& call) override {
    return home_of(location).read_part(location, offset, size, call);
  }

  Result<std::vector<std::string>> list(const std::string& folder, std::string_view prefix,
                                        Call& call) override {
    return home_of(folder).list(folder, prefix, call);
  }

  Result<> remove(std::span<const std::string> files, Call& call) override {
    while (!files.empty()) {
      Storage& home = home_of(files.front());
      const auto elsewhere = std::ranges::find_if(
          files, [&](const std::string& file) { return &home_of(file) != &home; });
      if (Result<> removed = home.remove({files.begin(), elsewhere}, call); !removed) {
        return removed;
      }
      files = {elsewhere, files.end()};
    }
    return {};
  }

 private:
  Storage& home_of(std::string_view location) {
    return locations::is_s3(location) ? *s3_ : *local_;
  }

  std::shared_ptr<Storage> local_ = local::make_storage();
  std::shared_ptr<Storage> s3_;
};

}  // namespace

std::shared_ptr<Storage> make_router(s3::Service s3) {
  return std::make_shared<Router>(std::move(s3));
}

}  // namespace sinkd::iceberg
