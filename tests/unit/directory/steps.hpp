#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sinkd::directory {

/// While it lives, it sees each `write`, `fsync` and `rename` of the code under test.
class Steps {
 public:
  /// Runs before the step with this number, from 0. What it returns, unless 0, is the `errno` with
  /// which that step and all later ones fail.
  using Fault = std::function<int()>;

  explicit Steps(std::size_t number = 0, Fault fault = [] { return 0; });
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  ~Steps();

  /// Whether the step may go ahead.
  bool allow(const std::string& step);

  std::vector<std::string> seen;  ///< Like `fsync PATH`. A rename has its target.

 private:
  std::size_t number_;
  Fault fault_;
  int failure_ = 0;
};

}  // namespace sinkd::directory
