#include "connectors/iceberg/delivery/control.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include "connectors/iceberg/table/change.hpp"
#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

/// Of these properties, and of the markers and parcels that they name.
constexpr std::string_view format_version = "1";
constexpr auto version_key = "sinkd.format-version";
constexpr auto unsettled_key = "sinkd.unsettled";
constexpr auto progress_prefix = "sinkd.progress.";
constexpr auto receipt_prefix = "sinkd.receipt.";
constexpr int most_conflicts = 5;

json::object creation_request(const std::string& progress_key) {
  const json::object field{{"id", 1}, {"name", "unused"}, {"required", false}, {"type", "string"}};
  return {
      {"schema", {{"type", "struct"}, {"schema-id", 0}, {"fields", json::array{field}}}},
      {"partition-spec", {{"spec-id", 0}, {"fields", json::array()}}},
      {"properties",
       {{version_key, format_version},
        {unsettled_key, "[]"},
        {"sinkd.job", progress_key},
        {"comment", "Its properties are the progress of a sinkd job. Do not change or drop it."}}}};
}

std::string tag_of(const Identifier& table) {
  return iceberg::tag_of(table.text());
}

/// Puts a new, empty snapshot in the place of the last.
Result<bool> replace_snapshot(Head& head, SnapshotId id) {
  const Snapshot* const last = head.table().find(head.table().current);
  Change change{.id = id};
  std::vector<std::string> superseded;
  if (last != nullptr) {
    change.other_updates.push_back(
        {{"action", "remove-snapshots"}, {"snapshot-ids", json::value_from(std::array{last->id})}});
    superseded.push_back(last->manifest_list);
  }
  Result<bool> replaced = commit_change(head, change);
  if (replaced && *replaced) {
    head.folder().discard(superseded, head.call());
  }
  return replaced;
}

}  // namespace

Result<Progress> Control::peek(Call& call) const {
  const auto head = Head::find(session_, session_.control_table, call);
  if (!head || !*head) {
    return head ? Result<Progress>() : fail(head.error());
  }
  const Result<> known = require_known_format((*head)->table());
  return known ? Result<Progress>(section((*head)->table().properties, progress_prefix))
               : fail(known.error());
}

Result<Progress> Control::claim(Call& call) {
  const Identifier& name = session_.control_table;
  auto found = Head::find(session_, name, call);
  if (!found) {
    return fail(found.error());
  }
  Result<Head> head =
      *found ? std::move(**found)
             : Head::create(session_, name, creation_request(session_.job.progress_key), call);
  claim_ = random_id();
  Result<> claimed = head ? require_known_format(head->table()) : fail(head.error());
  claimed =
      claimed ? until_uncontested(*head, [&] { return replace_snapshot(*head, claim_); }) : claimed;
  if (!claimed || head->table().current != claim_) {
    return fail(claimed ? fenced() : claimed.error());
  }
  // The last writer may have committed once more since the table was loaded.
  const Metadata& table = head->table();
  uuid_ = table.uuid;
  try {
    read_receipts(table);
  } catch (const std::exception& error) {
    return fail(table_error(name, "has a damaged receipt: " + printable(error.what()),
                            {"Drop that table, and reset the job."}));
  }
  return section(table.properties, progress_prefix);
}

Result<> Control::confirm(Call& call) const {
  const auto head = Head::find(session_, session_.control_table, call);
  if (!head) {
    return fail(head.error());
  }
  return *head && (*head)->table().current == claim_ ? Result<>() : fail(fenced());
}

Result<> Control::commit(const Delta& delta, std::span<const Receipt> receipts, Call& call) {
  for (const Receipt& receipt : receipts) {
    receipts_[tag_of(receipt.table)] = receipt;
    unsettled_.insert(tag_of(receipt.table));
  }
  const json::array requirements{{{"type", "assert-table-uuid"}, {"uuid", uuid_}},
                                 requirement_on_ref("main", claim_)};
  const json::array updates = updates_for(delta, receipts);
  for (int conflicts = 0; conflicts < most_conflicts; ++conflicts) {
    const auto answer =
        session_.catalog->commit(session_.control_table, requirements, updates, call);
    if (!answer || *answer) {
      return answer ? Result<>() : fail(answer.error());
    }
    if (Result<> ours = confirm(call); !ours) {
      return ours;
    }
  }
  return fail(
      passing_error(fmt::format("the catalog keeps refusing commits to '{}' as conflicts",
                                session_.control_table.text()),
                    {"See the catalog's log: no other program should write to that table."}));
}

const Receipt* Control::receipt_for(const Identifier& table) const {
  const auto found = receipts_.find(tag_of(table));
  return found == receipts_.end() ? nullptr : &found->second;
}

std::vector<Receipt> Control::unsettled() const {
  std::vector<Receipt> receipts;
  for (const auto& [tag, receipt] : receipts_) {
    if (unsettled_.contains(tag)) {
      receipts.push_back(receipt);
    }
  }
  return receipts;
}

void Control::settled(const Identifier& table) {
  unsettled_.erase(tag_of(table));
}

Result<> Control::require_known_format(const Metadata& table) const {
  const std::string version = table.property(version_key);
  if (version == format_version) {
    return {};
  }
  return fail(version.empty()
                  ? table_error(session_.control_table, "is in the way of the job's progress",
                                {"Drop it, or set another `progress_namespace`."})
                  : table_error(session_.control_table,
                                fmt::format("holds progress of version {}, and this sinkd reads {}",
                                            printable(version), format_version),
                                {"Upgrade sinkd to the release that wrote it."}));
}

void Control::read_receipts(const Metadata& table) {
  for (const auto& [tag, text] : section(table.properties, receipt_prefix)) {
    receipts_[tag] = Receipt::read(text);
  }
  const auto tags = value_to<std::vector<std::string>>(json::parse(table.property(unsettled_key)));
  unsettled_ = {tags.begin(), tags.end()};
}

json::array Control::updates_for(const Delta& delta, std::span<const Receipt> receipts) const {
  json::object set{{unsettled_key, serialize(json::value_from(unsettled_))}};
  json::array removed;
  for (const auto& [key, value] : delta) {
    if (value) {
      set[progress_prefix + key] = *value;
    } else {
      removed.emplace_back(progress_prefix + key);
    }
  }
  for (const Receipt& receipt : receipts) {
    set[receipt_prefix + tag_of(receipt.table)] = receipt.text();
  }
  json::array updates;
  updates.push_back({{"action", "set-properties"}, {"updates", std::move(set)}});
  if (!removed.empty()) {
    updates.push_back({{"action", "remove-properties"}, {"removals", std::move(removed)}});
  }
  return updates;
}

Error Control::fenced() const {
  return passing_error(
      fmt::format("this writer has been fenced: another has taken over '{}', or '{}' is gone",
                  printable(session_.job.progress_key), session_.control_table.text()),
      {"Run this job in one place only, or give each its own `id_prefix`."});
}

}  // namespace sinkd::iceberg
