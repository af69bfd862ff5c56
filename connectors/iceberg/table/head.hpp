#pragma once

#include <optional>

#include "connectors/iceberg/table/session.hpp"

namespace sinkd::iceberg {

/// A table as the catalog last showed it. It serves one call to the destination.
class Head {
 public:
  /// Nothing if there is no such table.
  static Result<std::optional<Head>> find(Session& session, const Identifier& name, Call& call);
  /// Fails unless that very table is still there.
  static Result<Head> load(Session& session, const Identifier& name, std::string_view uuid,
                           Call& call);
  /// Or returns the one that someone else has just made. `request` is as for Catalog::create.
  static Result<Head> create(Session& session, const Identifier& name, json::object request,
                             Call& call);

  [[nodiscard]] const Identifier& name() const { return name_; }
  [[nodiscard]] const Metadata& table() const { return table_; }
  [[nodiscard]] const Folder& folder() const { return folder_; }
  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] Call& call() const { return *call_; }

  /// Of the current snapshot, if there is one.
  [[nodiscard]] Result<std::vector<Manifest>> manifests() const;
  [[nodiscard]] Result<std::vector<Manifest>> manifests_of(const Snapshot& snapshot) const;
  /// Those that are live.
  [[nodiscard]] Result<Files> files_in(const Manifest& manifest) const;

  /// Requires, besides, that it is the same table and has the same current snapshot. False if a
  /// requirement failed. Either way this shows the table as it is afterwards.
  Result<bool> commit(const json::array& updates, json::array requirements = {});
  Result<> reload();

  /// What to tell of a table that a job cannot go on with. `predicate` reads like "was dropped".
  static Error lost(const Session& session, const Identifier& name, std::string_view predicate);

 private:
  Head(Session& session, Identifier name, Metadata table, std::shared_ptr<Storage> storage,
       Call& call);
  static Result<Head> of(Session& session, const Identifier& name, const LoadedTable& loaded,
                         Call& call);

  Session* session_;
  Call* call_;
  Identifier name_;
  Metadata table_;
  Folder folder_;
};

/// Null stands for a reference that does not exist.
json::object requirement_on_ref(std::string_view name, SnapshotId snapshot);

/// Repeats `attempt` for as long as it returns false, which means that another's commit came first.
Result<> until_uncontested(const Head& head, const std::function<Result<bool>()>& attempt);

}  // namespace sinkd::iceberg
