#include "daemon/service/connectors.hpp"

#include "connectors/file/connector.hpp"
#include "connectors/kafka/connector.hpp"
#include "connectors/postgres/connector.hpp"

namespace sinkd {

config::Connectors all_connectors() {
  return {.by_type = {{"kafka", kafka::connection}, {"postgres", postgres::connection}},
          .without_connection = file::endpoints()};
}

}  // namespace sinkd
