#include <fmt/core.h>

#include "tests/unit/iceberg_catalog/fixture.hpp"
#include "tests/unit/iceberg_catalog/scripted_server.hpp"

namespace sinkd::iceberg {
namespace {

using testing::_;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using Answer = ScriptedServer::Answer;

const Answer plain_config{200, R"({"defaults": {}, "overrides": {}})"};
const Answer a_table{200, R"({"metadata": {"location": "s3://lake/orders"}})"};

Answer error(int status, std::string_view type, std::string_view message = "") {
  return {status, fmt::format(R"({{"error": {{"type": "{}", "message": "{}"}}}})", type, message)};
}

Answer token(std::string_view text, int seconds) {
  return {200, fmt::format(R"({{"access_token": "{}", "expires_in": {}}})", text, seconds)};
}

class RestTables : public Isolated {
 protected:
  Catalog& connect(const std::string& keys = "") {
    catalog = open(fmt::format("catalog: rest, uri: '{}', {}", server.url(), keys));
    return *catalog;
  }
  Result<std::optional<json::object>> commit() { return catalog->commit(orders, {}, {}, call); }

  ScriptedServer server;
  std::unique_ptr<Catalog> catalog;
};

TEST_F(RestTables, TheConfigurationIsAskedForOnceAndGivesThePrefix) {
  server.will_answer(
      {{200, R"({"defaults": {"prefix": "no"}, "overrides": {"prefix": "a%2Fb/c"}})"},
       a_table,
       a_table});
  ASSERT_OK(connect("warehouse: 'main one'").load({{"shop", "eu"}, "a/é"}, call));
  ASSERT_OK(catalog->load(orders, call));
  EXPECT_THAT(server.lines(), ElementsAre("GET /v1/config?warehouse=main%20one",
                                          "GET /v1/a%2Fb/c/namespaces/shop%1Feu/tables/a%2F%C3%A9",
                                          "GET /v1/a%2Fb/c/namespaces/shop/tables/orders"));
}

TEST_F(RestTables, OnlyTheCatalogItselfCanSayThatATableIsMissing) {
  server.will_answer({plain_config,
                      error(404, "NoSuchTableException"),
                      error(404, "NoSuchNamespaceException"),
                      error(404, "NoSuchWarehouseException"),
                      {404, "<html>Not found</html>"},
                      {200, "<html>Welcome</html>"},
                      {404}});
  EXPECT_FALSE(connect().load(orders, call).value());
  EXPECT_FALSE(catalog->load(orders, call).value());
  EXPECT_THAT(trouble(catalog->load(orders, call)), says("NoSuchWarehouse", "`warehouse`"));
  EXPECT_THAT(trouble(catalog->load(orders, call)), says("HTTP 404", "proxy"));
  EXPECT_THAT(trouble(catalog->load(orders, call)), says("HTTP 200", "`uri`"));
  EXPECT_THAT(trouble(commit()), says("HTTP 404"));
}

TEST_F(RestTables, ACommitOfUnknownOutcomeIsAnErrorAndIsNotSentAgain) {
  for (const int status : {ScriptedServer::hang_up, 500, 502, 503, 504, 200}) {
    const std::size_t earlier = server.lines().size();
    server.will_answer({plain_config, {status}});
    connect();
    EXPECT_FALSE(commit()) << status;
    EXPECT_THAT(server.lines(), SizeIs(earlier + 2)) << status;
  }
}

TEST_F(RestTables, AConflictIsNoErrorButARefusalIs) {
  server.will_answer({plain_config, error(409, "CommitFailedException"),
                      error(400, "ValidationException", "Cannot add snapshot with sequence number"),
                      error(404, "NoSuchTableException"), error(400, "Bad", "read-only")});
  connect();
  EXPECT_FALSE(commit().value());
  EXPECT_FALSE(commit().value());
  EXPECT_FALSE(commit().value());
  EXPECT_THAT(trouble(commit()), says("shop.orders", "HTTP 400", "read-only"));
}

TEST_F(RestTables, CreatingMakesTheNamespacesAndYieldsToARival) {
  server.will_answer({plain_config, {404}, {404}, {409}, {200}, {409}, a_table});
  ASSERT_OK(connect().create({{"a", "b"}, "t"}, {}, call));
  EXPECT_THAT(server.lines(),
              ElementsAre(_, "GET /v1/namespaces/a%1Fb", "GET /v1/namespaces/a",
                          "POST /v1/namespaces", "POST /v1/namespaces",
                          "POST /v1/namespaces/a%1Fb/tables", "GET /v1/namespaces/a%1Fb/tables/t"));
  EXPECT_EQ(object(server.heard(3).body).at("namespace"), array(R"(["a"])"));
}

TEST_F(RestTables, ATableThatMayNotBePurgedIsStillDropped) {
  server.will_answer({plain_config, {403}, {204}});
  ASSERT_OK(connect().drop(orders, call));
  EXPECT_THAT(server.lines(),
              ElementsAre(_, "DELETE /v1/namespaces/shop/tables/orders?purgeRequested=true",
                          "DELETE /v1/namespaces/shop/tables/orders"));
}

TEST_F(RestTables, ATokenIsKeptUntilItExpiresOrIsRejected) {
  server.will_answer({token("spent", 0), plain_config, token("good", 3600), a_table, a_table,
                      Answer{401}, token("new", 3600), a_table});
  connect("auth: {type: oauth2, client_id: me, client_secret: 'a&b'}");
  for (int times = 0; times < 3; ++times) {
    ASSERT_OK(commit());
  }
  EXPECT_EQ(server.heard(0).line, "POST /v1/oauth/tokens");
  EXPECT_EQ(server.heard(0).body,
            "client_id=me&client_secret=a%26b&grant_type=client_credentials&scope=catalog");
  EXPECT_THAT(server.headers("authorization"),
              ElementsAre("", "Bearer spent", "", "Bearer good", "Bearer good", "Bearer good", "",
                          "Bearer new"));
}

TEST_F(RestTables, ASecretThatTheServerSaysBackIsMasked) {
  server.will_answer({{401, R"({"error": "invalid_client", "error_description": "not a%26b"})"},
                      token("t0ken", 60),
                      error(403, "Forbidden", "t0ken may not")});
  connect("auth: {type: oauth2, client_id: me, client_secret: 'a&b'}");
  EXPECT_THAT(trouble(catalog->check(call)), says("invalid_client: not ***", "client_secret"));
  EXPECT_THAT(trouble(catalog->check(call)), says("*** may not"));
}

class VendedKeys : public RestTables {
 protected:
  /// A table whose store is `store`, with keys for it among others.
  Answer vending(std::string_view key, std::int64_t expires_ms) const {
    return {200, fmt::format(R"({{
        "metadata": {{"location": "s3://lake/orders"}},
        "config": {{"s3.endpoint": "{}", "client.region": "eu-west-1"}},
        "storage-credentials": [
          {{"prefix": "s3://lake/orders/", "config": {{"s3.access-key-id": "{}",
            "s3.secret-access-key": "x", "s3.session-token-expires-at-ms": "{}"}}}},
          {{"prefix": "s3://", "config": {{"s3.access-key-id": "wide"}}}},
          {{"prefix": "s3://lake/some/other/table", "config": {{"s3.access-key-id": "other"}}}}]}})",
                             store.url(), key, expires_ms)};
  }
  Result<std::string> load_and_read(const std::string& keys = "") {
    return connect(keys)
        .load(orders, call)
        .value()
        .value()
        .storage->read("s3://lake/orders/a", call);
  }

  static constexpr std::int64_t long_ago = 1;
  static constexpr std::int64_t far_ahead = 9'000'000'000'000;
  ScriptedServer store;
};

TEST_F(VendedKeys, AreThoseOfTheLongestPrefix) {
  server.will_answer({plain_config, vending("best", far_ahead)});
  store.will_answer({{200}});
  ASSERT_OK(load_and_read());
  EXPECT_EQ(server.heard(1).headers["x-iceberg-access-delegation"], "vended-credentials");
  EXPECT_THAT(store.headers("authorization"), ElementsAre(says("=best/", "/eu-west-1/s3/")));
}

TEST_F(VendedKeys, AreRenewedAtTheirEndpointOnceTheyExpire) {
  server.will_answer({{200, R"({"endpoints":
                          ["GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"]})"},
                      vending("old", long_ago),
                      vending("new", far_ahead)});
  store.will_answer({{200}});
  ASSERT_OK(load_and_read());
  EXPECT_EQ(server.heard(2).line, "GET /v1/namespaces/shop/tables/orders/credentials");
  EXPECT_THAT(store.headers("authorization"), ElementsAre(says("=new/")));
}

TEST_F(VendedKeys, AreRenewedWithTheTableOnceTheyAreRejected) {
  server.will_answer({plain_config, vending("old", far_ahead), vending("new", far_ahead)});
  store.will_answer({{400, "<Error><Code>ExpiredToken</Code></Error>"}, {200}});
  ASSERT_OK(load_and_read());
  EXPECT_EQ(server.heard(2).line, "GET /v1/namespaces/shop/tables/orders");
  EXPECT_THAT(store.headers("authorization"), ElementsAre(says("=old/"), says("=new/")));
}

TEST_F(VendedKeys, AreNeitherAskedForNorUsedBesideConfiguredOnes) {
  server.will_answer({plain_config, vending("theirs", far_ahead)});
  store.will_answer({{200}});
  ASSERT_OK(load_and_read("s3: {access_key_id: ours, secret_access_key: x}"));
  EXPECT_THAT(server.headers("x-iceberg-access-delegation"), Each(Not(HasSubstr("vended"))));
  EXPECT_THAT(store.headers("authorization"), ElementsAre(says("=ours/")));
}

}  // namespace
}  // namespace sinkd::iceberg
