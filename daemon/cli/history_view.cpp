#include "daemon/cli/history_view.hpp"

#include <fmt/core.h>

#include "config/scalars.hpp"
#include "daemon/cli/follow.hpp"
#include "daemon/cli/stored.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

OrExit<std::optional<WallTime>> since_in(const Options& options) {
  if (!options.since) {
    return std::nullopt;
  }
  const std::optional<Duration> ago = config::parse_duration(*options.since);
  if (const std::optional<WallTime> since = ago ? now() - *ago : parse_time(*options.since)) {
    return since;
  }
  return std::unexpected(
      complain(Exit::usage, fmt::format("--since: '{}' is not a time", *options.since),
               {"Give a time ago, like 15m, or a time, like '2026-09-11 21:25:14' (UTC)."}));
}

void summarise(json::object& row) {
  json::error_code missing;
  const json::value* note = row.at("details").find_pointer("/note", missing);
  const json::value* hint = row.at("details").find_pointer("/hints/0", missing);
  const json::value* reason = row.at("error").is_null() ? hint : &row.at("error");
  reason = note != nullptr ? note : reason;
  const json::value summary = reason != nullptr ? *reason : json::value();
  row["reason"] = summary;
}

class HistoryView {
 public:
  HistoryView(const History& history, const Options& options, std::optional<WallTime> since)
      : history_(history), options_(options), range_{.since = since}, table_(history.columns) {}

  /// The rows that a dead daemon is presumed to have take the numbers of those that its successor
  /// records first, so these are not shown again.
  Exit show_news(const Reader& reader) {
    const Result<Remembered> remembered = reader.remembered();
    if (remembered && was_replaced(reader, *remembered)) {
      range_ = {.since = last_shown_at_ + Duration(1)};
    }
    const Result<Relation> news =
        remembered ? history_.read(reader, *remembered, range_) : fail(remembered.error());
    if (!news) {
      return complain(news.error());
    }
    json::array rows = rows_of(*news);
    if (!rows.empty()) {
      range_ = {.after_seq = rows.back().at("seq").as_int64()};
      last_shown_at_ = parse_time(shown(rows.back().at("occurred_at"))).value_or(now());
    }
    if (!options_.json) {
      print_lines(std::move(rows));
    } else if (options_.follow) {
      print_json_lines(rows);
    } else {
      print_json(rows);
    }
    return Exit::success;
  }

 private:
  /// A database that was restored or made again numbers its rows from lower down.
  [[nodiscard]] bool was_replaced(const Reader& reader, const Remembered& remembered) const {
    if (range_.after_seq == HistoryRange().after_seq) {
      return false;
    }
    const Result<Relation> newest = history_.read(reader, remembered, {.newest = 1});
    const json::array rows = newest ? rows_of(*newest) : json::array();
    return !rows.empty() && rows.back().at("seq").as_int64() < range_.after_seq;
  }

  void print_lines(json::array rows) {
    for (json::value& row : rows) {
      summarise(row.as_object());
      table_.make_room_for(Table::entries(row, history_.columns));
    }
    if (!std::exchange(headed_, true)) {
      fmt::print("{}", table_.text());
    }
    for (const json::value& row : rows) {
      fmt::print("{}", table_.line(Table::entries(row, history_.columns)));
    }
  }

  const History& history_;
  const Options& options_;
  HistoryRange range_;
  WallTime last_shown_at_;
  Table table_;
  bool headed_ = false;
};

}  // namespace

Exit show_history(const Client& client, DaemonIs daemon, const Options& options,
                  const History& history) {
  const OrExit<std::optional<WallTime>> since = since_in(options);
  if (!since) {
    return since.error();
  }
  HistoryView view(history, options, *since);
  const auto show = [&](DaemonIs is) { return view.show_news(client.reader(is)); };
  return options.follow ? keep_showing(client, daemon, show) : show(daemon);
}

}  // namespace sinkd::cli
