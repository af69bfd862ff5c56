#include "daemon/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/cli/remarks.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

constexpr std::size_t bar_width = 20;
constexpr Duration sample_window = std::chrono::seconds(20);
// With wrapping off, the terminal cuts a long line, whatever the widths of its characters.
constexpr auto line_format = "\r\x1b[K\x1b[?7l{}\x1b[?7h\r";

double number_in(const json::value& row, std::string_view column) {
  const json::value* value = row.as_object().if_contains(column);
  return value != nullptr && value->is_number() ? value->to_number<double>() : 0;
}

/// How near it is to whatever ends it first. Nothing if no end is in sight.
std::optional<double> share_done(const json::value& row) {
  std::optional<double> share;
  const auto consider = [&](double done, double all) {
    if (all > 0) {
      share = std::clamp(done / all, share.value_or(0), 1.0);
    }
  };
  consider(number_in(row, "events_staged"), number_in(row, "events_limit"));
  consider(number_in(row, "elapsed_ms"), number_in(row, "elapsed_ms_limit"));
  if (const std::optional<Copying> copy = Copying::in(row)) {
    // The copy's own count is up to a second old, but includes the earlier runs.
    consider(std::max(static_cast<double>(copy->rows), number_in(row, "events_staged")),
             static_cast<double>(copy->rows_estimated));
  } else if (row.at("mode") == "load") {
    const double all = number_in(row, "retained_bytes");
    consider(all - number_in(row, "lag_bytes"), all);
  }
  return share;
}

std::string remark_on(const json::value& row) {
  if (row.at("state") != "RUNNING") {
    return shown(row.at("state"));
  }
  return row.at("error").is_null() ? shown(row.at("activity"))
                                   : "retrying after " + shown(row.at("error"));
}

}  // namespace

std::string clock_text(Duration duration) {
  const std::chrono::hh_mm_ss time(std::chrono::round<std::chrono::seconds>(duration));
  const auto minutes = time.minutes().count();
  const auto seconds = time.seconds().count();
  return time.hours().count() > 0
             ? fmt::format("{}:{:02}:{:02}", time.hours().count(), minutes, seconds)
             : fmt::format("{}:{:02}", minutes, seconds);
}

ProgressBar::~ProgressBar() {
  if (terminal_ != nullptr) {
    std::ignore = std::fputs("\x1b[K", terminal_);
    std::ignore = std::fflush(terminal_);
  }
}

std::FILE* ProgressBar::terminal() {
  for (std::FILE* stream : {stderr, stdout}) {
    if (isatty(fileno(stream)) != 0) {
      return stream;
    }
  }
  return nullptr;
}

void ProgressBar::draw_run(const json::value& row) {
  draw({.share = share_done(row),
        .elapsed = Duration(row.at("elapsed_ms").to_number<std::int64_t>()),
        .counts =
            fmt::format("{} rows  {}/s", shown(row.at("events_staged")), shown(row.at("rate"))),
        .remark = remark_on(row)});
}

void ProgressBar::draw(const Frame& frame) {
  if (terminal_ == nullptr) {
    return;
  }
  const Duration elapsed = frame.elapsed;
  const std::optional<double>& share = frame.share;
  std::string bar;
  if (share) {
    samples_.push_back({.elapsed = elapsed, .share = *share});
    std::erase_if(samples_,
                  [&](const Sample& old) { return old.elapsed < elapsed - sample_window; });
    bar = fmt::format("[{:-<{}}] {:3.0f}%  ",
                      std::string(static_cast<std::size_t>(*share * bar_width), '#'), bar_width,
                      *share * 100);
  }
  const std::optional<Duration> left = share ? time_left() : std::nullopt;
  fmt::print(terminal_, line_format,
             fmt::format("{}{}  {}  {}", bar, frame.counts,
                         left ? clock_text(*left) + " left" : clock_text(elapsed) + " elapsed",
                         frame.remark));
  std::ignore = std::fflush(terminal_);
}

std::optional<Duration> ProgressBar::time_left() const {
  const Sample& first = samples_.front();
  const Sample& last = samples_.back();
  if (last.share <= first.share) {
    return std::nullopt;
  }
  return std::chrono::ceil<Duration>((last.elapsed - first.elapsed) *
                                     ((1 - last.share) / (last.share - first.share)));
}

}  // namespace sinkd::cli
