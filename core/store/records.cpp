#include "core/store/records.hpp"

#include <fmt/chrono.h>

#include <boost/json.hpp>
#include <ctime>

namespace sinkd {
namespace {

namespace json = boost::json;

template <typename State>
json::object remarks_of(const State& state, bool has_error) {
  json::object details;
  if (has_error || !state.hints.empty()) {
    details["hints"] = json::value_from(state.hints);
  }
  if (!state.note.empty()) {
    details["note"] = state.note;
  }
  return details;
}

/// Returns all the details.
template <typename State>
json::object read_remarks(std::string_view text, State& state) {
  json::error_code missing;
  const json::value details = json::parse(text, missing);
  if (const auto* hints = details.find_pointer("/hints", missing)) {
    state.hints = json::value_to<std::vector<std::string>>(*hints);
  }
  if (const auto* note = details.find_pointer("/note", missing)) {
    state.note = note->as_string();
  }
  return details.is_object() ? details.as_object() : json::object();
}

std::optional<std::string> text_of(const json::object& details) {
  return details.empty() ? std::nullopt : std::optional(json::serialize(details));
}

}  // namespace

std::map<std::string, Retired> retired_among(const Remembered& jobs) {
  std::map<std::string, Retired> retired;
  std::set<std::string> in_use;
  for (const SinkRecord& sink : jobs.sinks) {
    retired[sink.name] = {.footprint = sink.footprint, .since = sink.state.since};
    if (sink.state.status != Status::dropped) {
      in_use.insert(sink.name);
    }
  }
  for (const StreamRecord& run : jobs.streams) {
    if (is_active(run.state.phase)) {
      in_use.insert(run.name);
    } else if (Retired& job = retired[run.name]; run.current || job.since <= run.state.since) {
      job = {.footprint = run.footprint, .configured = run.current, .since = run.state.since};
    }
  }
  std::erase_if(retired, [&](const auto& job) { return in_use.contains(job.first); });
  return retired;
}

std::string time_text(WallTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%F %T}.{:03}+00", fmt::gmtime(seconds.time_since_epoch().count()),
                     (time - seconds).count());
}

std::optional<WallTime> parse_time(const std::string& text) {
  for (const char* form : {"%F %T", "%FT%T", "%F %R", "%FT%R", "%F"}) {
    std::tm civil{};
    char* rest = strptime(text.c_str(), form, &civil);
    if (rest == nullptr) {
      continue;
    }
    const std::chrono::duration<double> fraction(*rest == '.' ? std::strtod(rest, &rest) : 0);
    std::tm zone{};
    rest = *rest == '\0' ? rest : strptime(rest, "%z", &zone);
    if (rest != nullptr && *rest == '\0') {
      return WallTime(std::chrono::seconds(timegm(&civil) - zone.tm_gmtoff)) +
             std::chrono::round<Duration>(fraction);
    }
  }
  return std::nullopt;
}

std::optional<std::string> details_text(const SinkState& state) {
  return text_of(remarks_of(state, state.status == Status::stalled));
}

std::optional<std::string> details_text(const StreamState& state) {
  json::object details = remarks_of(state, !state.error.empty());
  if (state.by != Agent::none) {
    details["by"] = name_of(state.by);
  }
  if (state.finishing) {
    details["finishing"] = true;
  }
  return text_of(details);
}

void read_details(std::string_view details, SinkState& state) {
  read_remarks(details, state);
}

void read_details(std::string_view details, StreamState& state) {
  const json::object parsed = read_remarks(details, state);
  state.by = parsed.contains("by") ? agent_named(parsed.at("by").as_string()) : Agent::none;
  state.finishing = parsed.contains("finishing");
}

}  // namespace sinkd
