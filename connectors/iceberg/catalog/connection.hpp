#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/value.hpp"
#include "connectors/iceberg/catalog/catalog.hpp"

namespace sinkd::iceberg {

/// A checked entry of `connections`.
struct Connection {
  std::string id_prefix;
  std::vector<std::string> progress_namespace;  ///< Its levels.
  /// Cannot fail or block. Any thread may call it.
  std::function<std::unique_ptr<Catalog>()> make_catalog;
};

Connection read_connection(const config::Value& value);

}  // namespace sinkd::iceberg
