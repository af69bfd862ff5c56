#include "connectors/iceberg/table/head.hpp"

#include <thread>

#include "connectors/iceberg/format/manifest_list.hpp"
#include "connectors/iceberg/format/random.hpp"
#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

Result<Metadata> metadata_of(const Identifier& name, const json::object& file) {
  Result<Metadata> table = read_metadata(file);
  return table ? std::move(table)
               : fail(table_error(name, table.error().cause, table.error().hints));
}

}  // namespace

Head::Head(Session& session, Identifier name, Metadata table, std::shared_ptr<Storage> storage,
           Call& call)
    : session_(&session),
      call_(&call),
      name_(std::move(name)),
      table_(std::move(table)),
      folder_(std::move(storage), table_, session.tag) {}

Result<Head> Head::of(Session& session, const Identifier& name, const LoadedTable& loaded,
                      Call& call) {
  Result<Metadata> table = metadata_of(name, loaded.metadata);
  if (!table) {
    return fail(table.error());
  }
  return Head(session, name, std::move(*table), loaded.storage, call);
}

Result<std::optional<Head>> Head::find(Session& session, const Identifier& name, Call& call) {
  const auto loaded = session.catalog->load(name, call);
  if (!loaded) {
    return fail(loaded.error());
  }
  if (!*loaded) {
    return std::nullopt;
  }
  Result<Head> head = of(session, name, **loaded, call);
  return head ? Result<std::optional<Head>>(std::move(*head)) : fail(head.error());
}

Result<Head> Head::load(Session& session, const Identifier& name, std::string_view uuid,
                        Call& call) {
  Result<std::optional<Head>> head = find(session, name, call);
  if (!head) {
    return fail(head.error());
  }
  if (!*head || (*head)->table().uuid != uuid) {
    return fail(lost(session, name, *head ? "was recreated" : "was dropped or renamed"));
  }
  return std::move(**head);
}

Result<Head> Head::create(Session& session, const Identifier& name, json::object request,
                          Call& call) {
  json::value& properties = request["properties"];
  properties = properties.is_object() ? properties : json::object();
  properties.as_object().insert({{"format-version", "2"},
                                 {"write.metadata.delete-after-commit.enabled", "true"},
                                 {"write.metadata.previous-versions-max", "10"}});
  const Result<LoadedTable> created = session.catalog->create(name, request, call);
  return created ? of(session, name, *created, call) : fail(created.error());
}

Result<std::vector<Manifest>> Head::manifests() const {
  const Snapshot* const current = table_.find(table_.current);
  return current != nullptr ? manifests_of(*current) : std::vector<Manifest>();
}

Result<std::vector<Manifest>> Head::manifests_of(const Snapshot& snapshot) const {
  const Result<std::string> bytes = folder_.storage().read(snapshot.manifest_list, *call_);
  return bytes ? parsed(snapshot.manifest_list, [&] { return read_manifest_list(*bytes); })
               : fail(bytes.error());
}

Result<Files> Head::files_in(const Manifest& manifest) const {
  if (manifest.live_files() == 0) {
    return Files();
  }
  if (const Files* const known = session_->manifests.find(manifest.path)) {
    return *known;
  }
  const Result<std::string> bytes = folder_.storage().read(manifest.path, *call_);
  const auto parse = [&] {
    return read_manifest(*bytes, manifest, table_.specs.at(manifest.spec_id));
  };
  Result<Files> files = bytes ? parsed(manifest.path, parse) : fail(bytes.error());
  if (files) {
    session_->manifests.add(manifest.path, *files);
  }
  return files;
}

Result<bool> Head::commit(const json::array& updates, json::array requirements) {
  requirements.push_back({{"type", "assert-table-uuid"}, {"uuid", table_.uuid}});
  requirements.push_back(requirement_on_ref("main", table_.current));
  const auto answer = session_->catalog->commit(name_, requirements, updates, *call_);
  if (!answer) {
    return fail(answer.error());
  }
  if (!*answer) {
    const Result<> reloaded = reload();
    return reloaded ? Result<bool>(false) : fail(reloaded.error());
  }
  Result<Metadata> table = metadata_of(name_, **answer);
  if (!table) {
    return fail(table.error());
  }
  table_ = std::move(*table);
  return true;
}

Result<> Head::reload() {
  Result<Head> fresh = load(*session_, name_, table_.uuid, *call_);
  if (!fresh) {
    return fail(fresh.error());
  }
  *this = std::move(*fresh);
  return {};
}

Error Head::lost(const Session& session, const Identifier& name, std::string_view predicate) {
  return table_error(
      name, fmt::format("{}, so going on would leave out rows that were delivered", predicate),
      {"Put the table back as it was, if you can.",
       fmt::format("Otherwise `sinkd reset {} --yes` starts over; add `--table SCHEMA.TABLE` for "
                   "just one of the source's tables.",
                   session.job.name)});
}

json::object requirement_on_ref(std::string_view name, SnapshotId snapshot) {
  return {{"type", "assert-ref-snapshot-id"},
          {"ref", name},
          {"snapshot-id", snapshot == no_snapshot ? json::value() : json::value(snapshot)}};
}

Result<> until_uncontested(const Head& head, const std::function<Result<bool>()>& attempt) {
  constexpr int most_attempts = 20;
  constexpr std::int64_t pause_step_milliseconds = 10;
  for (int count = 1; count <= most_attempts && !head.call().stopped(); ++count) {
    if (const Result<bool> done = attempt(); !done || *done) {
      return done ? Result<>() : fail(done.error());
    }
    // Writers that retry in step would collide again.
    std::this_thread::sleep_for(Duration(random_id() % (count * pause_step_milliseconds)));
  }
  return fail(
      passing_error(fmt::format("the catalog keeps refusing commits to '{}' as conflicts",
                                printable(head.name().text())),
                    {"If many programs write to this table, have them commit less often."}));
}

}  // namespace sinkd::iceberg
