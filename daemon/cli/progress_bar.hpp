#pragma once

#include <boost/json/value.hpp>
#include <cstdio>
#include <deque>
#include <optional>
#include <string>

#include "core/model/time.hpp"

namespace sinkd::cli {

/// Like `1:05` or `2:01:05`.
std::string clock_text(Duration duration);

/// One line that shows how far some work is: rows, rate and time left. It draws only on a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Wipes the line.
  ~ProgressBar();

  /// Standard error or else standard output, if it is a terminal.
  static std::FILE* terminal();

  struct Frame {
    std::optional<double> share;  ///< From 0 to 1. Nothing if no end is in sight.
    Duration elapsed{};
    std::string counts;
    std::string remark;
  };

  void draw(const Frame& frame);
  /// `row` is a run's status.
  void draw_run(const boost::json::value& row);

 private:
  struct Sample {
    Duration elapsed;
    double share = 0;
  };

  [[nodiscard]] std::optional<Duration> time_left() const;

  std::FILE* terminal_ = terminal();
  std::deque<Sample> samples_;  ///< Of the last seconds.
};

}  // namespace sinkd::cli
