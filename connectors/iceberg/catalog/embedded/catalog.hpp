#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "connectors/iceberg/catalog/catalog.hpp"

namespace sinkd::iceberg::embedded {

struct Settings {
  std::string warehouse;           ///< A location, with no slash at its end.
  std::filesystem::path database;  ///< The SQLite file.
};

/// A catalog that needs no server. Other processes may use its file at the same time.
std::unique_ptr<Catalog> make_catalog(Settings settings, std::shared_ptr<Storage> storage);

}  // namespace sinkd::iceberg::embedded
