#include "tests/unit/iceberg_catalog/fixture.hpp"

namespace sinkd::iceberg {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string embedded = "catalog: embedded, warehouse: lake, ";
const std::string rest = "catalog: rest, uri: 'http://127.0.0.1:1', ";

using IcebergConnection = Isolated;

TEST_F(IcebergConnection, HasDefaultsForItsIds) {
  EXPECT_EQ(read(embedded).value().id_prefix, "sinkd-");
  EXPECT_THAT(read(embedded).value().progress_namespace, ElementsAre("sinkd"));
  EXPECT_THAT(read(rest + "progress_namespace: ops.sinkd").value().progress_namespace,
              ElementsAre("ops", "sinkd"));
}

TEST_F(IcebergConnection, NamesEachMistakeOnce) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"warehouse: lake", "catalog: is missing"},
      {"catalog: hive, uri: 'http://127.0.0.1:1'", "unknown value 'hive'"},
      {"catalog: embedded", "warehouse: is missing"},
      {"catalog: embedded, warehouse: 'gs://lake'", "cannot keep tables there"},
      {"catalog: embedded, warehouse: 's3://lake'", "database: is missing"},
      {"catalog: embedded, warehouse: 's3://', database: a.db", "names no bucket"},
      {embedded + "uri: 'http://127.0.0.1:1'", "applies only to `catalog: rest`"},
      {embedded + "progress_namespace: a..b", "not a namespace"},
      {embedded + "id_prefix: a/b", "cannot start an id"},
      {"catalog: rest", "uri: is missing"},
      {"catalog: rest, uri: '127.0.0.1:1'", "not an address"},
      {"catalog: rest, uri: 'http://127.0.0.1:1?a=b'", "has a query"},
      {rest + "database: a.db", "applies only to `catalog: embedded`"},
      {rest + "tls: {ca: ca.pem}", "does nothing for an http:// URL"},
      {rest + "auth: {token: abc}", "applies only to `type: bearer`"},
      {rest + "auth: {type: bearer}", "token: is missing"},
      {rest + "auth: {type: bearer, token: ''}", "token: is empty"},
      {rest + "auth: {type: baerer, token: abc}", "unknown value"},
      {rest + "auth: {type: oauth2, client_id: me}", "client_secret: is missing"},
      {rest + "s3: {access_key_id: me}", "secret_access_key: is missing"},
      {rest + "s3: {region: eu/west}", "not a region"}};
  for (const auto& [keys, mistake] : cases) {
    const auto connection = read(keys);
    ASSERT_FALSE(connection) << keys;
    EXPECT_THAT(connection.error(), ElementsAre(HasSubstr(mistake))) << keys;
  }
}

TEST_F(IcebergConnection, RefusesALoginInAUrlWithoutShowingIt) {
  const auto connection = read("catalog: rest, uri: 'http://me:hunter2@127.0.0.1:1'");
  ASSERT_FALSE(connection);
  EXPECT_THAT(connection.error(), ElementsAre(HasSubstr("holds a login")));
  EXPECT_THAT(connection.error(), ElementsAre(Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace sinkd::iceberg
