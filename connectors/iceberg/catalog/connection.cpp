#include "connectors/iceberg/catalog/connection.hpp"

#include <boost/algorithm/string/split.hpp>

#include "connectors/iceberg/catalog/embedded/catalog.hpp"
#include "connectors/iceberg/catalog/embedded/files.hpp"
#include "connectors/iceberg/storage/local.hpp"
#include "connectors/iceberg/storage/location.hpp"

namespace sinkd::iceberg {

Connection read_connection(const config::Value& value) {
  value.allow_keys({"type", "id_prefix", "progress_namespace", "catalog", "warehouse"});
  std::ignore = value["catalog"].required().keyword({"embedded"});
  const config::Value warehouse = value["warehouse"].required();
  const std::filesystem::path folder = warehouse.text().starts_with("file:")
                                           ? locations::local_path(warehouse.text()).value_or("/")
                                           : warehouse.path();
  const embedded::Settings settings{"file://" + folder.string(), folder / embedded::registry_name};
  Connection connection{.id_prefix = value["id_prefix"].text("sinkd-"), .make_catalog = [settings] {
                          return embedded::make_catalog(settings, local::make_storage());
                        }};
  boost::split(connection.progress_namespace, value["progress_namespace"].text("sinkd"),
               [](char letter) { return letter == '.'; });
  return connection;
}

}  // namespace sinkd::iceberg
