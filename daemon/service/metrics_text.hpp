#pragma once

#include <fmt/format.h>

#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/time.hpp"

namespace sinkd {

/// Writes Prometheus's text format, one metric after another.
class MetricsText {
 public:
  static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";

  /// Its samples follow. It is a counter if its name ends in `_total`, and else a gauge.
  void begin(std::string name, std::string_view help) {
    name_ = std::move(name);
    fmt::format_to(std::back_inserter(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                   name_.ends_with("_total") ? "counter" : "gauge");
  }

  /// `labels` is like `a="b",c="d"`. A job's name, a state and a version need no escaping.
  template <typename Value>
  void sample(std::string_view labels, Value value) {
    text_ += labels.empty() ? name_ : fmt::format("{}{{{}}}", name_, labels);
    fmt::format_to(std::back_inserter(text_), " {}\n", number(value));
  }

  template <typename Value>
  void single(std::string name, std::string_view help, Value value) {
    begin(std::move(name), help);
    sample({}, value);
  }

  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  static std::uint64_t number(std::uint64_t count) { return count; }
  static int number(bool flag) { return flag ? 1 : 0; }
  static double number(std::chrono::duration<double> time) { return time.count(); }
  /// 0 for never.
  static double number(std::optional<WallTime> time) {
    return number(time.value_or(WallTime()).time_since_epoch());
  }

  std::string name_;
  std::string text_;
};

}  // namespace sinkd
