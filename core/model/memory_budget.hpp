#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace sinkd {

/// The memory that all jobs share for batches and producer queues. A job that gets no lease goes on
/// with small buffers instead of waiting, so a hung job cannot stop the others.
/// Copies share one budget, and any thread may use it.
class MemoryBudget {
  using Pool = std::shared_ptr<std::atomic<std::size_t>>;

 public:
  /// Destroying it returns the bytes.
  class Lease {
   public:
    Lease(Pool pool, std::size_t bytes) : pool_(std::move(pool)), bytes_(bytes) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { *pool_ += bytes_; }

   private:
    Pool pool_;
    std::size_t bytes_;
  };

  explicit MemoryBudget(std::size_t bytes)
      : pool_(std::make_shared<std::atomic<std::size_t>>(bytes)) {}

  /// Null if that much is not free.
  [[nodiscard]] std::unique_ptr<Lease> try_lease(std::size_t bytes) const {
    std::size_t available = pool_->load();
    while (available >= bytes) {
      if (pool_->compare_exchange_weak(available, available - bytes)) {
        return std::make_unique<Lease>(pool_, bytes);
      }
    }
    return nullptr;
  }

 private:
  Pool pool_;
};

}  // namespace sinkd
