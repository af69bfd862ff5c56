#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "connectors/iceberg/catalog/connection.hpp"
#include "connectors/iceberg/table/folder.hpp"
#include "connectors/iceberg/table/manifest_cache.hpp"
#include "core/model/plan.hpp"

namespace sinkd::iceberg {

/// What all the tables of one attempt share.
struct Session {
  Session(const Connection& connection, JobContext context)
      : job(std::move(context)),
        control_table(control_table_of(connection, job.progress_key)),
        tag(tag_of(control_table.text())),
        catalog(connection.make_catalog()) {}

  [[nodiscard]] std::filesystem::path cache_folder() const {
    return job.scratch_dir / "cache" / tag;
  }

  JobContext job;
  Identifier control_table;
  std::string tag;  ///< Tells this job from all others that use the catalog.
  std::unique_ptr<Catalog> catalog;
  ManifestCache manifests;
  bool has_every_row = false;  ///< So a row that the source deletes must be there.

 private:
  /// Some catalogs take only lower-case letters, digits and `_`.
  static Identifier control_table_of(const Connection& connection, const std::string& key) {
    std::string name = key.substr(0, 100);
    std::ranges::replace_if(
        name, [](char it) { return (it < 'a' || it > 'z') && (it < '0' || it > '9'); }, '_');
    return {.levels = connection.progress_namespace, .name = name + '_' + tag_of(key)};
  }
};

}  // namespace sinkd::iceberg
