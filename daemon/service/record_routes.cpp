// The routes that tell what has happened: histories, transitions as they come, and the log.
#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <charconv>

#include "daemon/service/api.hpp"
#include "daemon/service/history_pages.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd {
namespace {

namespace json = boost::json;
using http::Code;
using http::failure;

constexpr std::size_t longest_limit = 1000;

/// Nothing if the request does not give it.
std::expected<std::optional<std::size_t>, http::Response> count_in(const http::Request& request,
                                                                   const std::string& name,
                                                                   std::size_t max) {
  const std::optional<std::string> text = request.parameter(name);
  if (!text) {
    return std::nullopt;
  }
  const std::string_view digits = *text;
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error != std::errc() || end != digits.end() || count > max) {
    return std::unexpected(failure(
        Code::bad_request, fmt::format("`{}` must be a whole number from 0 to {}", name, max)));
  }
  return count;
}

}  // namespace

void Api::feed_followers(Logbook& logbook) {
  around_.journal.announce_to([this](const auto& transition) {
    std::visit(
        [this](const auto& it) {
          transitions_.publish({.job = it.name, .json = json::serialize(event_row(it))});
        },
        transition);
  });
  logbook.copy_to([this](const LogEntry& entry) {
    around_.loop.post([this, entry] {
      log_lines_.publish({.job = entry.job,
                          .weight = std::to_underlying(entry.level),
                          .json = json::serialize(log_row(entry))});
    });
  });
}

void Api::history(const Exchange& exchange) {
  if (supervisor_.find_dropped(exchange.name) != nullptr || find_sink(exchange) != nullptr) {
    answer_with_history(exchange.request, exchange.reply,
                        [name = exchange.name](const Reader& reader, const HistoryRange& range) {
                          return reader.history(name, range);
                        });
  }
}

void Api::answer_with_history(const http::Request& request, const http::Reply& reply,
                              History read) {
  const std::optional<std::string> since = request.parameter("since");
  const auto limit = count_in(request, "limit", longest_limit);
  const HistoryRange range{.since = since ? parse_time(*since) : std::nullopt,
                           .newest = limit.value_or(std::nullopt)};
  if (!limit) {
    reply(limit.error());
  } else if (since && !range.since) {
    reply(failure(Code::bad_request, "`since` is not a time",
                  {"Write it like 2026-09-11T21:25:14Z."}));
  } else {
    around_.journal.flush([this, read = std::move(read), range, reply] {
      answer_in_pages(around_.loop, *queries_,
                      std::bind_front(read, Reader(state_dir_, DaemonIs::up)), range, reply);
    });
  }
}

void Api::events(const Exchange& exchange) {
  if (const auto interest = interest_of(exchange, 0)) {
    exchange.reply(transitions_.follow(*interest));
  }
}

void Api::logs(const Exchange& exchange) {
  if (const auto interest = interest_of(exchange, Feed::kept_events)) {
    exchange.reply(log_lines_.follow(*interest));
  }
}

void Api::recent_logs(const Exchange& exchange) {
  if (const auto interest = interest_of(exchange, Feed::kept_events)) {
    exchange.reply(log_lines_.recent(*interest));
  }
}

std::optional<Feed::Interest> Api::interest_of(const Exchange& exchange,
                                               std::size_t default_tail) const {
  const std::optional<std::string> name = exchange.request.parameter("name");
  const auto level = log_level_named(exchange.request.parameter("level").value_or("debug"));
  const auto tail = count_in(exchange.request, "tail", Feed::kept_events);
  if (!level || !tail) {
    exchange.reply(tail ? failure(Code::bad_request, "`level` is not a log level",
                                  {"Use debug, info, warning or error."})
                        : tail.error());
    return std::nullopt;
  }
  if (name && !is_known({.request = exchange.request, .name = *name, .reply = exchange.reply})) {
    return std::nullopt;
  }
  return Feed::Interest{.job = name,
                        .least_weight = std::to_underlying(*level),
                        .past_events = tail->value_or(default_tail)};
}

}  // namespace sinkd
