#include "connectors/iceberg/catalog/embedded/updates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/document.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::embedded {
namespace {

using document::array_in;
using document::integer;
using document::items;
using document::member;
using document::members;
using document::object_in;
using document::text;

using Ids = std::set<std::int64_t>;

constexpr std::int64_t none = -1;
constexpr std::int64_t last_added = -1;
constexpr std::int64_t before_first_partition_id = 999;
constexpr std::int64_t usual_previous_versions = 100;

std::unexpected<Error> invalid(std::string_view why) {
  return fail(lasting_error(fmt::format("the embedded catalog refused a change: {}", why)));
}

template <typename Json>
std::int64_t number(const Json& object, std::string_view key) {
  return integer(member(object, key)).value_or(none);
}

const json::value* find_by(const json::value& list, std::string_view key, std::int64_t id) {
  const json::array& all = items(list);
  const auto* found = std::ranges::find(all, id, [&](auto& item) { return number(item, key); });
  return found != all.end() ? found : nullptr;
}

Ids ids_in(const json::value& list) {
  Ids ids;
  for (const json::value& id : items(list)) {
    ids.insert(integer(id).value_or(none));
  }
  return ids;
}

void erase_by(json::object& metadata, std::string_view list, std::string_view key, const Ids& ids) {
  if (metadata.contains(list)) {
    json::array& all = array_in(metadata, list);
    const auto unwanted = [&](const json::value& item) { return ids.contains(number(item, key)); };
    all.erase(std::ranges::remove_if(all, unwanted).begin(), all.end());
  }
}

std::int64_t highest_field_id(const json::value& type) {
  std::int64_t highest = 0;
  for (const json::value& field : items(member(type, "fields"))) {
    highest = std::max({highest, number(field, "id"), highest_field_id(member(field, "type"))});
  }
  for (const std::string part : {"element", "key", "value"}) {
    if (const json::value& inner = member(type, part); !inner.is_null()) {
      highest = std::max({highest, number(type, part + "-id"), highest_field_id(inner)});
    }
  }
  return highest;
}

/// Early writers left `refs` out, and some write -1 for no snapshot.
std::int64_t snapshot_of_ref(const json::object& metadata, const std::string& ref) {
  return ref == "main" ? number(metadata, "current-snapshot-id")
                       : number(member(member(metadata, "refs"), ref), "snapshot-id");
}

Result<bool> holds(const json::object& metadata, const json::value& requirement) {
  // The key in the requirement is its type less "assert-". This is the one in the metadata.
  static const std::map<std::string, std::string_view> counters = {
      {"assert-current-schema-id", "current-schema-id"},
      {"assert-last-assigned-field-id", "last-column-id"},
      {"assert-default-spec-id", "default-spec-id"},
      {"assert-last-assigned-partition-id", "last-partition-id"}};
  const std::string type = text(member(requirement, "type"));
  if (type == "assert-table-uuid") {
    return member(requirement, "uuid") == member(metadata, "table-uuid");
  }
  if (type == "assert-ref-snapshot-id") {
    return number(requirement, "snapshot-id") ==
           snapshot_of_ref(metadata, text(member(requirement, "ref")));
  }
  if (const auto counter = counters.find(type); counter != counters.end()) {
    return number(requirement, type.substr(type.find('-') + 1)) ==
           number(metadata, counter->second);
  }
  return invalid(fmt::format("it does not know the requirement '{}'", printable(type)));
}

/// Applies the updates of one commit.
class Editor {
 public:
  Editor(json::object& metadata, std::int64_t now_ms)
      : metadata_(metadata), time_ms_(std::max(now_ms, number(metadata, "last-updated-ms"))) {}

  Result<> apply(const json::array& updates) {
    static const std::map<std::string, Result<> (Editor::*)(const json::value&)> actions = {
        {"add-snapshot", &Editor::add_snapshot},
        {"set-snapshot-ref", &Editor::set_snapshot_ref},
        {"remove-snapshots", &Editor::remove_snapshots},
        {"set-properties", &Editor::set_properties},
        {"remove-properties", &Editor::remove_properties},
        {"add-schema", &Editor::add_schema},
        {"set-current-schema", &Editor::set_current_schema},
        {"remove-schemas", &Editor::remove_schemas},
        {"add-spec", &Editor::add_spec},
        {"set-default-spec", &Editor::set_default_spec}};
    for (const json::value& update : updates) {
      const std::string name = text(member(update, "action"));
      const auto action = actions.find(name);
      if (action == actions.end()) {
        return invalid(fmt::format("it does not know the update '{}'", printable(name)));
      }
      if (Result<> applied = (this->*action->second)(update); !applied) {
        return applied;
      }
    }
    metadata_["last-updated-ms"] = time_ms_;
    return {};
  }

 private:
  Result<> add_snapshot(const json::value& update) {
    const json::value& snapshot = member(update, "snapshot");
    const std::int64_t id = number(snapshot, "snapshot-id");
    if (id == none || find_by(member(metadata_, "snapshots"), "snapshot-id", id) != nullptr) {
      return invalid("a new snapshot needs a new id");
    }
    array_in(metadata_, "snapshots").push_back(snapshot);
    metadata_["last-sequence-number"] = number(snapshot, "sequence-number");
    added_snapshots_.insert(id);
    return {};
  }

  Result<> set_snapshot_ref(const json::value& update) {
    const std::string name = text(member(update, "ref-name"));
    const std::int64_t id = number(update, "snapshot-id");
    const json::value* snapshot = find_by(member(metadata_, "snapshots"), "snapshot-id", id);
    if (snapshot == nullptr) {
      return invalid(fmt::format("'{}' cannot point at a snapshot that is gone", printable(name)));
    }
    if (name == "main" && id != snapshot_of_ref(metadata_, name)) {
      make_current(id,
                   added_snapshots_.contains(id) ? number(*snapshot, "timestamp-ms") : time_ms_);
    }
    json::object ref = members(update);
    ref.erase("action");
    ref.erase("ref-name");
    object_in(metadata_, "refs")[name] = std::move(ref);
    return {};
  }

  void make_current(std::int64_t id, std::int64_t since_ms) {
    json::array& log = array_in(metadata_, "snapshot-log");
    // One that the same commit added and passed was never current for any reader.
    if (!log.empty() && added_snapshots_.contains(number(log.back(), "snapshot-id"))) {
      log.pop_back();
    }
    // Java refuses a log whose times run backwards.
    since_ms = std::max(since_ms, log.empty() ? 0 : number(log.back(), "timestamp-ms"));
    time_ms_ = std::max(time_ms_, since_ms);
    log.push_back(json::object{{"timestamp-ms", since_ms}, {"snapshot-id", id}});
    metadata_["current-snapshot-id"] = id;
  }

  Result<> remove_snapshots(const json::value& update) {
    const Ids ids = ids_in(member(update, "snapshot-ids"));
    for (const auto* list : {"snapshots", "statistics", "partition-statistics"}) {
      erase_by(metadata_, list, "snapshot-id", ids);
    }
    json::object& refs = object_in(metadata_, "refs");
    for (auto* ref = refs.begin(); ref != refs.end();) {
      ref = ids.contains(number(ref->value(), "snapshot-id")) ? refs.erase(ref) : ref + 1;
    }
    if (ids.contains(number(metadata_, "current-snapshot-id"))) {
      metadata_["current-snapshot-id"] = none;
    }
    // All before a removed entry goes too: a gap would show the wrong snapshot to time travel.
    json::array& log = array_in(metadata_, "snapshot-log");
    const auto newest_removed = std::ranges::find_if(
        log | std::views::reverse,
        [&](const auto& entry) { return ids.contains(number(entry, "snapshot-id")); });
    log.erase(log.begin(), newest_removed.base());
    return {};
  }

  Result<> set_properties(const json::value& update) {
    for (const auto& [key, value] : members(member(update, "updates"))) {
      if (!value.is_string()) {
        return invalid(fmt::format("the property '{}' is not text", printable(key)));
      }
      object_in(metadata_, "properties")[key] = value;
    }
    return {};
  }

  Result<> remove_properties(const json::value& update) {
    for (const json::value& key : items(member(update, "removals"))) {
      object_in(metadata_, "properties").erase(text(key));
    }
    return {};
  }

  Result<> add_schema(const json::value& update) {
    const json::value& schema = member(update, "schema");
    if (!member(schema, "fields").is_array()) {
      return invalid("a schema needs fields");
    }
    metadata_["last-column-id"] =
        std::max({number(metadata_, "last-column-id"), number(update, "last-column-id"),
                  highest_field_id(schema)});
    added_schema_ = add_unless_known("schemas", "schema-id", members(schema));
    return {};
  }

  Result<> add_spec(const json::value& update) {
    json::object spec = members(member(update, "spec"));
    std::int64_t last_id =
        std::max(number(metadata_, "last-partition-id"), before_first_partition_id);
    for (json::value& field : array_in(spec, "fields")) {
      if (!field.is_object()) {
        return invalid("a partition field must be an object");
      }
      field.get_object().emplace("field-id", last_id + 1);
      last_id = std::max(last_id, number(field, "field-id"));
    }
    metadata_["last-partition-id"] = last_id;
    added_spec_ = add_unless_known("partition-specs", "spec-id", std::move(spec));
    return {};
  }

  /// Returns the id of the schema or spec, which is the catalog's to choose.
  std::int64_t add_unless_known(std::string_view list, std::string_view id_key, json::object item) {
    std::int64_t id = 0;
    for (const json::value& known : array_in(metadata_, list)) {
      if (member(known, "fields") == member(item, "fields") &&
          ids_in(member(known, "identifier-field-ids")) ==
              ids_in(member(item, "identifier-field-ids"))) {
        return number(known, id_key);
      }
      id = std::max(id, number(known, id_key) + 1);
    }
    item[id_key] = id;
    array_in(metadata_, list).emplace_back(std::move(item));
    return id;
  }

  Result<> set_current_schema(const json::value& update) {
    return choose("current-schema-id", "schemas", "schema-id", update, added_schema_);
  }

  Result<> set_default_spec(const json::value& update) {
    return choose("default-spec-id", "partition-specs", "spec-id", update, added_spec_);
  }

  Result<> choose(std::string_view choice, std::string_view list, std::string_view id_key,
                  const json::value& update, std::int64_t added) {
    const std::int64_t id = number(update, id_key) == last_added ? added : number(update, id_key);
    if (find_by(member(metadata_, list), id_key, id) == nullptr) {
      return invalid(fmt::format("there is no {} {}", id_key, id));
    }
    metadata_[choice] = id;
    return {};
  }

  Result<> remove_schemas(const json::value& update) {
    const Ids ids = ids_in(member(update, "schema-ids"));
    if (ids.contains(number(metadata_, "current-schema-id"))) {
      return invalid("the current schema cannot be removed");
    }
    erase_by(metadata_, "schemas", "schema-id", ids);
    return {};
  }

  json::object& metadata_;
  std::int64_t time_ms_;  ///< Never before any time in the metadata's logs.
  Ids added_snapshots_;
  std::int64_t added_schema_ = none;
  std::int64_t added_spec_ = none;
};

/// Returns the files that left the log, if the table wants them deleted.
std::vector<std::string> trim_metadata_log(json::object& metadata) {
  json::array& log = array_in(metadata, "metadata-log");
  const json::value& properties = member(metadata, "properties");
  const std::int64_t limit =
      document::integer_in_text(member(properties, "write.metadata.previous-versions-max"))
          .value_or(usual_previous_versions);
  auto* const first_kept = log.end() - std::clamp<std::int64_t>(limit, 1, std::ssize(log));
  std::vector<std::string> unwanted;
  if (document::says_true(member(properties, "write.metadata.delete-after-commit.enabled"))) {
    std::transform(log.begin(), first_kept, std::back_inserter(unwanted),
                   [](const json::value& entry) { return text(member(entry, "metadata-file")); });
  }
  log.erase(log.begin(), first_kept);
  return unwanted;
}

}  // namespace

Result<json::object> first_metadata(const json::object& request, const std::string& uuid,
                                    const std::string& location, std::int64_t now_ms) {
  json::object metadata = *document::parse(R"({
      "format-version": 2, "table-uuid": "", "location": "", "last-sequence-number": 0,
      "last-updated-ms": 0, "last-column-id": 0, "current-schema-id": 0, "schemas": [],
      "default-spec-id": 0, "partition-specs": [], "last-partition-id": 999,
      "default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}],
      "properties": {}, "current-snapshot-id": -1, "refs": {}, "snapshots": [],
      "snapshot-log": [], "metadata-log": []})");
  metadata["table-uuid"] = uuid;
  metadata["location"] = location;
  json::object properties = members(member(request, "properties"));
  properties.erase("format-version");
  const json::array updates = {
      json::object{{"action", "add-schema"}, {"schema", member(request, "schema")}},
      json::object{{"action", "add-spec"}, {"spec", member(request, "partition-spec")}},
      json::object{{"action", "set-properties"}, {"updates", properties}}};
  if (const Result<> applied = Editor(metadata, now_ms).apply(updates); !applied) {
    return fail(applied.error());
  }
  return metadata;
}

Result<bool> can_commit(const json::object& metadata, const json::array& requirements,
                        const json::array& updates) {
  for (const json::value& requirement : requirements) {
    if (Result<bool> held = holds(metadata, requirement); !held || !*held) {
      return held;
    }
  }
  std::int64_t last = number(metadata, "last-sequence-number");
  for (const json::value& update : updates) {
    if (text(member(update, "action")) == "add-snapshot") {
      const std::int64_t next = number(member(update, "snapshot"), "sequence-number");
      if (next <= std::exchange(last, next)) {
        return false;
      }
    }
  }
  return true;
}

Result<std::vector<std::string>> apply_updates(json::object& metadata,
                                               const std::string& metadata_file,
                                               const json::array& updates, std::int64_t now_ms) {
  json::object previous{{"timestamp-ms", number(metadata, "last-updated-ms")},
                        {"metadata-file", metadata_file}};
  if (const Result<> applied = Editor(metadata, now_ms).apply(updates); !applied) {
    return fail(applied.error());
  }
  array_in(metadata, "metadata-log").emplace_back(std::move(previous));
  return trim_metadata_log(metadata);
}

}  // namespace sinkd::iceberg::embedded
