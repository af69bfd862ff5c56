#include "daemon/cli/stored.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

OrExit<json::value> last_leavings(const Reader& reader) {
  const OrExit<Remembered> remembered = remembered_in(reader);
  if (!remembered) {
    return std::unexpected(remembered.error());
  }
  json::array rows;
  for (const auto& [name, job] : retired_among(*remembered)) {
    if (const auto warning = presumed_leavings(name, job, remembered->intent)) {
      rows.push_back({{"name", name}, {"warning", *warning}});
    }
  }
  return rows;
}

}  // namespace

WallTime now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

OrExit<Remembered> remembered_in(const Reader& reader) {
  Result<Remembered> remembered = reader.remembered();
  if (!remembered) {
    return std::unexpected(complain(remembered.error()));
  }
  return std::move(*remembered);
}

bool names_a_stream(const Client& client, const Options& options) {
  if (!options.name) {
    return false;
  }
  const Reader reader = client.reader(DaemonIs::up);
  const Remembered remembered = reader.remembered().value_or(Remembered{});
  const auto stream = std::ranges::find(remembered.streams, *options.name, &StreamRecord::name);
  const bool is_sink = std::ranges::count(remembered.sinks, *options.name, &SinkRecord::name) > 0;
  if (stream == remembered.streams.end()) {
    return !is_sink && !remembered.streams.empty() &&
           reader.run(*options.name).value_or(std::nullopt);
  }
  return stream->current || !is_sink;
}

void warn_of_leavings(const Client& client, DaemonIs daemon, const Options& options) {
  const OrExit<json::value> rows = daemon == DaemonIs::up
                                       ? client.ask({.method = "GET", .path = {"leavings"}})
                                       : last_leavings(client.reader(daemon));
  for (const json::value& row : as_rows(rows.value_or(json::array()))) {
    if (!options.name || shown(row.at("name")) == *options.name) {
      fmt::print(options.json ? stderr : stdout, "warning: {}\n", shown(row.at("warning")));
    }
  }
}

}  // namespace sinkd::cli
