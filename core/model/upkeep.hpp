#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace sinkd {

/// Counts what a destination does to keep its tables in shape, by the name of the step.
/// Copies share the counts, and any thread may use them.
class Upkeep {
 public:
  struct Count {
    std::uint64_t runs = 0;
    std::uint64_t files = 0;  ///< That it replaced or removed.
    std::uint64_t failures = 0;
  };
  using Counts = std::map<std::string, Count>;

  void add(const std::string& step, const Count& more) const {
    const std::scoped_lock lock(shared_->mutex);
    Count& count = shared_->counts[step];
    count.runs += more.runs;
    count.files += more.files;
    count.failures += more.failures;
  }

  [[nodiscard]] Counts counts() const {
    const std::scoped_lock lock(shared_->mutex);
    return shared_->counts;
  }

 private:
  struct Shared {
    std::mutex mutex;
    Counts counts;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace sinkd
