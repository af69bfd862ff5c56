#include "core/store/records.hpp"

#include <fmt/chrono.h>

#include <boost/json.hpp>
#include <ctime>

namespace sinkd {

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
  boost::json::object details;
  if (state.status == Status::stalled || !state.hints.empty()) {
    details["hints"] = boost::json::value_from(state.hints);
  }
  if (!state.note.empty()) {
    details["note"] = state.note;
  }
  return details.empty() ? std::nullopt : std::optional(boost::json::serialize(details));
}

void read_details(std::string_view details, SinkState& state) {
  boost::json::error_code missing;
  const boost::json::value parsed = boost::json::parse(details, missing);
  if (const auto* hints = parsed.find_pointer("/hints", missing)) {
    state.hints = boost::json::value_to<std::vector<std::string>>(*hints);
  }
  if (const auto* note = parsed.find_pointer("/note", missing)) {
    state.note = note->as_string();
  }
}

}  // namespace sinkd
