#include "daemon/service/connectors.hpp"

#include "connectors/directory/connector.hpp"
#include "connectors/file/connector.hpp"
#include "connectors/iceberg/connector.hpp"
#include "connectors/kafka/connector.hpp"
#include "connectors/mysql/connector.hpp"
#include "connectors/postgres/connector.hpp"

namespace sinkd {

config::Connectors all_connectors() {
  config::Endpoints local_files = directory::endpoints(file::selects);
  local_files.source = file::endpoints().source;
  return {.by_type = {{"iceberg", iceberg::connection},
                      {"kafka", kafka::connection},
                      {"mysql", mysql::connection},
                      {"postgres", postgres::connection}},
          .without_connection = local_files};
}

}  // namespace sinkd
