#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/iceberg/storage/storage.hpp"

namespace sinkd::iceberg {

namespace json = boost::json;

struct Identifier {
  std::vector<std::string> levels;  ///< Of the namespace: at least one.
  std::string name;

  /// Joined with dots.
  [[nodiscard]] std::string text() const {
    std::string joined;
    for (const std::string& level : levels) {
      joined += level + '.';
    }
    return joined + name;
  }
  bool operator==(const Identifier&) const = default;
};

struct LoadedTable {
  json::object metadata;
  /// With the credentials for this table, which it renews. The catalog must outlive it.
  std::shared_ptr<Storage> storage;
};

/// Its JSON is that of Iceberg's REST protocol, whichever catalog it is. It connects on first use.
/// For use on one thread. Each call tells `call` when it has moved, and fails once that is over.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Tests that the catalog can be used, and changes nothing.
  virtual Result<> check(Call& call) = 0;

  /// Nothing only if the catalog itself says that there is no such table. Creates nothing.
  virtual Result<std::optional<LoadedTable>> load(const Identifier& table, Call& call) = 0;

  /// Makes the namespace too, if need be. If the table exists by now, returns that.
  /// `request` has `schema`, `partition-spec` and `properties`. Field ids may be given out afresh.
  virtual Result<LoadedTable> create(const Identifier& table, const json::object& request,
                                     Call& call) = 0;

  /// Applies all the updates, durably, and returns the metadata that results; or nothing, if a
  /// requirement failed or the table is gone. After an error the commit may still land, also later.
  virtual Result<std::optional<json::object>> commit(const Identifier& table,
                                                     const json::array& requirements,
                                                     const json::array& updates, Call& call) = 0;

  /// With its files, where the catalog allows that. Idempotent.
  virtual Result<> drop(const Identifier& table, Call& call) = 0;
};

}  // namespace sinkd::iceberg
