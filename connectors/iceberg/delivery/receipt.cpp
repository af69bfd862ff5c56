#include "connectors/iceberg/delivery/receipt.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

namespace sinkd::iceberg {

Receipt Receipt::read(std::string_view text) {
  const json::value it = json::parse(text);
  return {.table = {.levels = value_to<std::vector<std::string>>(it.at("namespace")),
                    .name = value_to<std::string>(it.at("name"))},
          .uuid = value_to<std::string>(it.at("uuid")),
          .snapshot = it.at("snapshot").as_int64(),
          .follows = value_to<std::vector<SnapshotId>>(it.at("follows")),
          .begins = it.at("begins").as_bool(),
          .parcel = value_to<std::string>(it.at("parcel")),
          .spec_id = it.at("spec").to_number<int>()};
}

std::string Receipt::text() const {
  return serialize(json::object{{"namespace", json::value_from(table.levels)},
                                {"name", table.name},
                                {"uuid", uuid},
                                {"snapshot", snapshot},
                                {"follows", json::value_from(follows)},
                                {"begins", begins},
                                {"parcel", parcel},
                                {"spec", spec_id}});
}

}  // namespace sinkd::iceberg
