#include "connectors/formats/times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>

namespace sinkd::formats {
namespace {

__extension__ using Wide = __int128;

constexpr std::int64_t second = 1'000'000;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;
constexpr std::int64_t year = day * 1461 / 4;
constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();

struct Date {
  std::int64_t year = 0;  ///< 1 BC is 0.
  unsigned month = 0;
  unsigned day = 0;

  [[nodiscard]] std::int64_t days_since_1970() const {
    // The calendar repeats every 400 years, and <chrono> stops at the year 32767.
    const std::chrono::year_month_day early{std::chrono::year(static_cast<int>(year % 400)),
                                            std::chrono::month(month), std::chrono::day(day)};
    return std::chrono::sys_days(early).time_since_epoch().count() + (year / 400 * 146'097);
  }
};

/// Takes the parts of a text in turn. Whether they were all there is asked once, at the end.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool more() const { return fine_ && !rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  /// Nothing unless the whole text was as expected.
  [[nodiscard]] std::optional<std::int64_t> result(Wide value) const {
    const auto bounded = static_cast<std::int64_t>(std::clamp<Wide>(value, least, most));
    return fine_ && rest_.empty() ? std::optional(bounded) : std::nullopt;
  }

  bool skip(char mark) {
    const bool found = rest_.starts_with(mark);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }
  void expect(char mark) { fine_ = skip(mark) && fine_; }

  std::int64_t number() {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    fine_ = fine_ && error == std::errc();
    rest_ = {end, rest_.end()};
    return value;
  }
  std::int64_t number_after(char mark) {
    expect(mark);
    return number();
  }
  /// In millionths; 0 if there is none.
  std::int64_t fraction() {
    if (!skip('.')) {
      return 0;
    }
    const std::size_t before = rest_.size();
    std::int64_t value = number();
    fine_ = fine_ && before - rest_.size() <= 6;
    for (std::size_t digits = before - rest_.size(); digits < 6; ++digits) {
      value *= 10;
    }
    return value;
  }

  /// Takes the era from the far end too.
  Date date() {
    const bool before_christ = rest_.ends_with(" BC");
    rest_.remove_suffix(before_christ ? 3 : 0);
    const std::int64_t count = number();
    return {.year = before_christ ? 1 - count : count,
            .month = static_cast<unsigned>(number_after('-')),
            .day = static_cast<unsigned>(number_after('-'))};
  }
  Wide time() {
    Wide value = static_cast<Wide>(number()) * hour;
    value += static_cast<Wide>(number_after(':')) * minute;
    value += number_after(':') * second;
    return value + fraction();
  }
  Wide zone() {
    const bool west = !skip('+');
    Wide offset = static_cast<Wide>(west ? number_after('-') : number()) * hour;
    for (const std::int64_t unit : {minute, second}) {
      offset += skip(':') ? static_cast<Wide>(number()) * unit : 0;
    }
    return west ? -offset : offset;
  }
  /// One part of an interval, such as `-6.5S`.
  Wide span(bool within_day) {
    const int sign = skip('-') ? -1 : 1;
    const Wide count = number();
    const std::int64_t millionths = fraction();
    const std::string_view units = within_day ? "HMS" : "YMD";
    const auto lengths =
        within_day ? std::array{hour, minute, second} : std::array{year, year / 12, day};
    for (std::size_t unit = 0; unit < units.size(); ++unit) {
      if (skip(units[unit])) {
        return sign * ((count * lengths.at(unit)) + millionths);
      }
    }
    fine_ = false;
    return 0;
  }

 private:
  std::string_view rest_;
  bool fine_ = true;
};

bool is_infinite(std::string_view text) {
  return text == "infinity" || text == "-infinity";
}

std::optional<std::int64_t> since_1970(std::string_view timestamp, std::int64_t unit) {
  Scanner scanner(timestamp);
  const Wide midnight = static_cast<Wide>(scanner.date().days_since_1970()) * (day / unit);
  scanner.expect(' ');
  const Wide time = scanner.time();
  return scanner.result(midnight + (static_cast<std::int64_t>(time) / unit));
}

char* write_year(char* out, std::int64_t count) {
  const std::string_view sign = count < 0 ? "-" : "+";
  return fmt::format_to(out, "{}{:04}", count < 0 || count > 9999 ? sign : "", std::abs(count));
}

}  // namespace

// The numbers for infinity are those that Debezium happens to give.

std::optional<std::int64_t> days_since_1970(std::string_view date) {
  if (is_infinite(date)) {
    return date.starts_with('-') ? -2'147'472'691 : 2'146'033'979;
  }
  Scanner scanner(date);
  return scanner.result(scanner.date().days_since_1970());
}

std::optional<std::int64_t> microseconds_since_1970(std::string_view timestamp) {
  if (is_infinite(timestamp)) {
    return timestamp.starts_with('-') ? least : most;
  }
  return since_1970(timestamp, 1);
}

std::optional<std::int64_t> milliseconds_since_1970(std::string_view timestamp) {
  if (is_infinite(timestamp)) {
    return timestamp.starts_with('-') ? -9'223'372'036'832'400'000 : 9'223'372'036'825'200'000;
  }
  return since_1970(timestamp, 1000);
}

std::optional<std::int64_t> microseconds_since_midnight(std::string_view time) {
  Scanner scanner(time);
  return scanner.result(scanner.time());
}

std::optional<std::int64_t> milliseconds_since_midnight(std::string_view time) {
  const auto microseconds = microseconds_since_midnight(time);
  return microseconds ? std::optional(*microseconds / 1000) : std::nullopt;
}

std::optional<std::int64_t> microseconds_of_interval(std::string_view interval) {
  if (is_infinite(interval)) {
    return interval.starts_with('-') ? least : most;
  }
  Scanner scanner(interval);
  scanner.expect('P');
  Wide total = 0;
  for (bool within_day = false; scanner.more();) {
    within_day = scanner.skip('T') || within_day;
    total += scanner.span(within_day);
  }
  return scanner.result(total);
}

std::optional<std::string_view> iso_timestamp(std::string_view timestamp, int digits,
                                              TimeText& room) {
  if (is_infinite(timestamp)) {
    return timestamp;
  }
  constexpr std::size_t after_year = std::string_view("-09-11 21:25:14").size();
  constexpr std::size_t longest_fraction = 7;
  const std::size_t year_end = timestamp.find('-');
  const std::size_t end = timestamp.rfind("+00");
  if (year_end > 9 || end < year_end + after_year ||
      end > year_end + after_year + longest_fraction) {
    return std::nullopt;
  }
  char* out = year_end == 4 && timestamp.ends_with("+00")
                  ? std::copy_n(timestamp.begin(), year_end, room.begin())
                  : write_year(room.begin(), Scanner(timestamp).date().year);
  char* const fraction = out + after_year;
  char* const space = out + std::string_view("-09-11").size();
  out = std::copy(timestamp.begin() + year_end, timestamp.begin() + end, out);
  *space = 'T';
  if (out == fraction && digits > 0) {
    *out++ = '.';
  }
  while (out > fraction && out - fraction <= std::min(digits, 6)) {
    *out++ = '0';
  }
  *out++ = 'Z';
  return std::string_view(room.begin(), out);
}

std::optional<std::string_view> iso_time(std::string_view zoned_time, TimeText& room) {
  Scanner scanner(zoned_time);
  const Wide local = scanner.time();
  const Wide offset = scanner.zone();
  const auto time = scanner.result(offset == 0 ? std::min<Wide>(local, day)
                                               : (((local - offset) % day) + day) % day);
  if (!time) {
    return std::nullopt;
  }
  char* out = fmt::format_to(room.begin(), "{:02}:{:02}:{:02}.{:06}", *time / hour,
                             *time % hour / minute, *time % minute / second, *time % second);
  while (out[-1] == '0') {
    --out;
  }
  out -= out[-1] == '.' ? 1 : 0;
  *out++ = 'Z';
  return std::string_view(room.begin(), out);
}

}  // namespace sinkd::formats
