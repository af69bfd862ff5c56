#pragma once

#include "core/supervisor/loop.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace sinkd {

/// The real Loop: an Asio context, the system's clocks, and a thread for each lane.
class AsioLoop final : public Loop {
 public:
  explicit AsioLoop(boost::asio::io_context& context) : context_(context) {}

  [[nodiscard]] Instant now() const override;
  [[nodiscard]] WallTime wall_time() const override;
  void post(Task task) override;
  [[nodiscard]] Timer at(Instant time, Task task) override;
  [[nodiscard]] std::unique_ptr<Lane> make_lane(const std::string& name) override;

 private:
  boost::asio::io_context& context_;
};

}  // namespace sinkd
