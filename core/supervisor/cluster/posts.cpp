#include "core/supervisor/cluster/posts.hpp"

#include <boost/json.hpp>
#include <stdexcept>

namespace sinkd {
namespace {

namespace json = boost::json;

// Each of these names a type's fields once, for writing and for reading.

void fields(auto& field, Offer::Job& it) {
  field("fingerprint", it.fingerprint)("is_stream", it.is_stream);
}
void fields(auto& field, Offer& it) {
  field("node", it.node)("description", it.description)("home", it.home)("since", it.since);
  field("replicas", it.replicas)("jobs", it.jobs)("is_leaving", it.is_leaving);
}
void fields(auto& field, Place& it) {
  field("member", it.member)("replica", it.replica);
}
void fields(auto& field, Witness& it) {
  field("generation", it.generation);
}
void fields(auto& field, Ask& it) {
  field("job", it.job)("epoch", it.epoch)("text", it.text);
}
void fields(auto& field, Answer& it) {
  field("text", it.text);
}
void fields(auto& field, Volume& it) {
  field("messages", it.messages)("bytes", it.bytes);
}
void fields(auto& field, Footprint& it) {
  field("progress_key", it.progress_key)("source_connection", it.source_connection);
  field("destination_connection", it.destination_connection);
  field("destination_place", it.destination_place);
}
void fields(auto& field, SinkRecord& it) {
  SinkState& state = it.state;
  field("type", it.type)("footprint", it.footprint)("status", state.status)("since", state.since);
  field("replica", state.replica)("error", state.error)("hints", state.hints)("note", state.note);
  field("failing_since", state.failing_since)("last_error", state.last_error);
  field("failures", state.failures)("next_retry_at", it.next_retry_at)("hydrated", it.hydrated);
  field("staged", it.staged)("committed", it.committed)("lag_bytes", it.lag_bytes);
  field("lost_bytes", it.lost_bytes)("last_commit_at", it.last_commit_at);
}
void fields(auto& field, StreamRecord& it) {
  StreamState& state = it.state;
  field("run_id", it.run_id)("type", it.type)("footprint", it.footprint)("mode", it.mode);
  field("elapsed_ms_limit", it.limits.elapsed_time)("events_limit", it.limits.events);
  field("fresh", it.fresh)("state", state.phase)("since", state.since)("by", state.by);
  field("error", state.error)("hints", state.hints)("note", state.note);
  field("finishing", state.finishing)("failing_since", state.failing_since)("replica", it.replica);
  field("started_at", it.started_at)("ended_at", it.ended_at)("elapsed_ms", it.elapsed);
  field("hydrated", it.hydrated)("tables", it.tally)("rows_estimated", it.rows_estimated);
  field("lag_bytes", it.lag_bytes);
}
void fields(auto& field, CopyProgress& it) {
  field("table", it.table)("rows", it.rows)("rows_estimated", it.rows_estimated)("done", it.done);
}
void fields(auto& field, Glance& it) {
  field("rate", it.rate)("warnings", it.warnings)("activity", it.activity)("copies", it.copies);
  field("retained_bytes", it.retained_bytes)("uncommitted", it.uncommitted);
  field("blocked", it.blocked)("caught_up_at", it.caught_up_at);
}
void fields(auto& field, Standing& it) {
  bool is_stream = std::holds_alternative<StreamRecord>(it.record);
  field("epoch", it.epoch)("fingerprint", it.fingerprint)("paused", it.paused_by_user);
  field("failed_with", it.failed_with)("is_stream", is_stream);
  if (is_stream && !std::holds_alternative<StreamRecord>(it.record)) {
    it.record = StreamRecord{};
  }
  std::visit([&](auto& record) { field("record", record); }, it.record);
  field("glance", it.glance);
}

template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <typename T>
concept Map = requires { typename T::mapped_type; };
template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;
template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

struct FieldWriter {
  json::object object;

  template <typename T>
  FieldWriter& operator()(std::string_view name, T& value) {
    object[name] = encode(value);
    return *this;
  }

  template <typename T>
  static json::value encode(T& value) {
    if constexpr (Plain<T>) {
      return json::value_from(value);
    } else if constexpr (std::is_enum_v<T>) {
      return json::string(name_of(value));
    } else if constexpr (std::same_as<T, Duration>) {
      return value.count();
    } else if constexpr (std::same_as<T, WallTime>) {
      return json::string(time_text(value));
    } else if constexpr (Optional<T>) {
      return value ? encode(*value) : json::value();
    } else if constexpr (List<T>) {
      json::array items;
      for (auto& item : value) {
        items.push_back(encode(item));
      }
      return items;
    } else if constexpr (Map<T>) {
      FieldWriter entries;
      for (auto& [name, item] : value) {
        entries(name, item);
      }
      return std::move(entries.object);
    } else {
      FieldWriter inner;
      fields(inner, value);
      return std::move(inner.object);
    }
  }
};

void read_name(std::string_view name, Status& status) {
  status = status_named(name).value();  // NOLINT(bugprone-unchecked-optional-access): it throws
}
void read_name(std::string_view name, Phase& phase) {
  phase = phase_named(name).value();  // NOLINT(bugprone-unchecked-optional-access): it throws
}
void read_name(std::string_view name, Agent& agent) {
  agent = agent_named(name);
}
void read_name(std::string_view name, Mode& mode) {
  mode = name == name_of(Mode::load) ? Mode::load : Mode::cdc;
}

/// Throws at a value of the wrong type.
struct FieldReader {
  const json::object& object;

  template <typename T>
  FieldReader& operator()(std::string_view name, T& value) {
    if (const json::value* stored = object.if_contains(name); stored && !stored->is_null()) {
      decode(*stored, value);
    }
    return *this;
  }

  template <typename T>
  static void decode(const json::value& stored, T& value) {
    if constexpr (Plain<T>) {
      value = json::value_to<T>(stored);
    } else if constexpr (std::is_enum_v<T>) {
      read_name(stored.as_string(), value);
    } else if constexpr (std::same_as<T, Duration>) {
      value = Duration(stored.to_number<Duration::rep>());
    } else if constexpr (std::same_as<T, WallTime>) {
      value = parse_time(json::value_to<std::string>(stored)).value_or(WallTime());
    } else if constexpr (Optional<T>) {
      decode(stored, value.emplace());
    } else if constexpr (List<T>) {
      for (const json::value& item : stored.as_array()) {
        decode(item, value.emplace_back());
      }
    } else if constexpr (Map<T>) {
      for (const auto& entry : stored.as_object()) {
        decode(entry.value(), value[entry.key()]);
      }
    } else {
      FieldReader inner{stored.as_object()};
      fields(inner, value);
    }
  }
};

}  // namespace

template <typename Content>
Post post_of(const std::string& name, const Content& content) {
  FieldWriter writer{.object = {{"version", posts_version}}};
  Content copy = content;
  fields(writer, copy);
  return {.key = removal_of<Content>(name).key, .value = json::serialize(writer.object)};
}

template <typename Content>
std::expected<Content, Unreadable> content_of(std::string_view value) try {
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // A table's name need not be UTF-8.
  const json::value stored = json::parse(value, {}, options);
  if (stored.at("version").to_number<std::uint64_t>() > posts_version) {
    return std::unexpected(Unreadable::newer);
  }
  Content content;
  FieldReader::decode(stored, content);
  return content;
} catch (const std::exception&) {
  return std::unexpected(Unreadable::garbled);
}

template Post post_of(const std::string&, const Offer&);
template Post post_of(const std::string&, const Place&);
template Post post_of(const std::string&, const Standing&);
template Post post_of(const std::string&, const Witness&);
template Post post_of(const std::string&, const Ask&);
template Post post_of(const std::string&, const Answer&);
template std::expected<Offer, Unreadable> content_of(std::string_view);
template std::expected<Place, Unreadable> content_of(std::string_view);
template std::expected<Standing, Unreadable> content_of(std::string_view);
template std::expected<Witness, Unreadable> content_of(std::string_view);
template std::expected<Ask, Unreadable> content_of(std::string_view);
template std::expected<Answer, Unreadable> content_of(std::string_view);

}  // namespace sinkd
