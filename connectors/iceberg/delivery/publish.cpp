#include "connectors/iceberg/delivery/publish.hpp"

#include <algorithm>
#include <sstream>

#include "connectors/iceberg/delivery/unpack.hpp"
#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

std::string marker_key(const Head& head) {
  return "sinkd.marker." + head.session().tag;
}

json::object marker_update(const Head& head, SnapshotId snapshot) {
  json::object properties;
  properties[marker_key(head)] = fmt::format("{} {} {}", snapshot, head.table().last_sequence + 1,
                                             head.session().job.progress_key);
  return {{"action", "set-properties"}, {"updates", std::move(properties)}};
}

Error rolled_back(const Head& head) {
  return Head::lost(head.session(), head.name(), "was rolled back");
}

/// Nothing if it is certain to be gone.
Result<std::optional<Parcel>> fetch_parcel(const Head& head, const Receipt& receipt) {
  Storage& storage = head.folder().storage();
  const Result<std::string> bytes = storage.read(receipt.parcel, head.call());
  if (bytes) {
    return parsed(receipt.parcel, [&] {
      return std::optional(Parcel::read(*bytes, head.table().specs.at(receipt.spec_id)));
    });
  }
  const std::size_t slash = receipt.parcel.rfind('/');
  const auto names =
      storage.list(receipt.parcel.substr(0, slash), receipt.parcel.substr(slash + 1), head.call());
  return names && names->empty() ? Result<std::optional<Parcel>>() : fail(bytes.error());
}

/// The parcel's file, and those of its data files that the change has done without.
std::vector<std::string> leftovers(const Receipt& receipt, const Parcel& parcel,
                                   const Change& change) {
  std::vector<std::string> locations{receipt.parcel};
  const std::set<FileRef> added(change.added.begin(), change.added.end());
  for (const FileRef& file : parcel.earlier_files) {
    if (!added.contains(file)) {
      locations.push_back(file->path);
    }
  }
  return locations;
}

Result<bool> try_to_publish(Head& head, const Receipt& receipt) {
  const SnapshotId marked = Marker::of(head).snapshot;
  if (marked == receipt.snapshot) {
    return true;
  }
  if (std::ranges::count(receipt.follows, marked) == 0 ||
      (!receipt.begins && !refuse_rollback(head))) {
    return fail(rolled_back(head));
  }
  const auto parcel = fetch_parcel(head, receipt);
  if (!parcel) {
    return fail(parcel.error());
  }
  if (!*parcel) {
    // Another writer has just published it, or did so before the table was put back.
    if (const Result<> reloaded = head.reload(); !reloaded) {
      return fail(reloaded.error());
    }
    return Marker::of(head).snapshot == receipt.snapshot
               ? Result<bool>(true)
               : fail(Head::lost(head.session(), head.name(),
                                 "was rolled back, or has lost the files of a commit"));
  }
  Result<Change> change = unpack(head, **parcel);
  if (!change) {
    return fail(change.error());
  }
  change->id = receipt.snapshot;
  change->other_updates.push_back(marker_update(head, receipt.snapshot));
  Result<bool> published = commit_change(head, *change);
  if (published && *published) {
    head.folder().discard(leftovers(receipt, **parcel, *change), head.call());
  }
  return published;
}

}  // namespace

Marker Marker::of(const Head& head) {
  Marker marker;
  std::istringstream(head.table().property(marker_key(head))) >> marker.snapshot >> marker.sequence;
  return marker;
}

Result<> refuse_rollback(const Head& head) {
  const Marker marker = Marker::of(head);
  return marker.snapshot != no_snapshot &&
                 has_left_behind(head.table(), marker.snapshot, marker.sequence)
             ? fail(rolled_back(head))
             : Result<>();
}

Result<> publish(Head& head, const Receipt& receipt) {
  const Result<> published = until_uncontested(head, [&] { return try_to_publish(head, receipt); });
  return published ? refuse_rollback(head) : published;
}

Result<> settle(Session& session, Control& control, const Receipt& receipt, Call& call) {
  Result<Head> head = Head::load(session, receipt.table, receipt.uuid, call);
  Result<> published = head ? publish(*head, receipt) : fail(head.error());
  if (published) {
    control.settled(receipt.table);
  }
  return published;
}

Result<> publish_unsettled(Session& session, Control& control, Call& call) {
  Result<> outcome;
  for (const Receipt& receipt : control.unsettled()) {
    const Result<> settled = settle(session, control, receipt, call);
    if (!settled && (outcome || settled.error().recovery == Recovery::retry)) {
      outcome = settled;
    }
  }
  return outcome;
}

}  // namespace sinkd::iceberg
