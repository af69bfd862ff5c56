#include "core/store/store.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "core/store/reader.hpp"
#include "core/store/schema.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

constexpr WallTime noon = std::chrono::sys_days(std::chrono::year(2026) / 9 / 11) + 12h + 616ms;

class Store : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  Database open() { return open_state_database(folder, Database::Access::write).value(); }

  void save(const Changes& changes) {
    Database database = open();
    ASSERT_TRUE(save_changes(database, changes));
  }

  /// The first column of each row.
  std::vector<std::string> ask(const std::string& sql, DaemonIs daemon = DaemonIs::up) {
    const Result<Relation> answer = Reader(folder, daemon).query(sql);
    if (!answer) {
      return {answer.error().cause};
    }
    std::vector<std::string> values;
    for (const SqlRow& row : answer->rows) {
      values.push_back(std::get<std::string>(row.at(0)));
    }
    return values;
  }

  void restore(const char* fixture) {
    std::stringstream dump;
    dump << std::ifstream(fixture).rdbuf();
    Database::open(state_database_path(folder), Database::Access::write).value().script(dump.str());
  }

  static Transition row(const std::string& id, Status status, WallTime time) {
    return {.sink_id = id, .name = id, .state = {.status = status, .since = time}};
  }

  // Characters that mean something in a URI.
  std::string folder = testing::TempDir() + "state?#%20 XXXXXX";
  SinkRecord stalled{
      .number = 7,
      .name = "app",
      .type = "kafka",
      .cluster = "default",
      .footprint = {.progress_key = "sinkd-app.web", .destination_connection = "kafka"},
      .state = {.status = Status::stalled,
                .since = noon,
                .replica = "web.r1",
                .error = "kafka: '); DROP TABLE sinks; --",
                .hints = {"Say \"when\"."},
                .failing_since = noon - 1h,
                .last_error = "kafka: down"},
      .next_retry_at = noon + 1s,
      .hydrated = true,
      .staged = {.messages = 1, .bytes = 2},
      .committed = {.messages = 3, .bytes = 4},
      .lag_bytes = 5,
      .lost_bytes = 6,
      .last_commit_at = noon - 2h};
  StreamRecord paused{.number = 3,
                      .name = "copy",
                      .run_id = "20260911T110000616Z-00ff",
                      .type = "files",
                      .cluster = "default",
                      .footprint = {.progress_key = "sinkd-copy",
                                    .source_connection = "shop",
                                    .destination_place = "/srv/out"},
                      .limits = {.elapsed_time = 1h, .events = 500},
                      .definition = R"({"mode":"cdc"})",
                      .fresh = true,
                      .state = {.phase = Phase::paused,
                                .since = noon,
                                .by = Agent::user,
                                .hints = {"Paused by a user"},
                                .finishing = true},
                      .started_at = noon - 1h,
                      .elapsed = 90s,
                      .hydrated = true,
                      .tally = {{"public.a", {.messages = 1, .bytes = 2}},
                                {"public.b", {.messages = 3, .bytes = 4}}},
                      .rows_estimated = {{"public.a", 10}},
                      .lag_bytes = 5};
  Intent intent{.paused = {"other"},
                .scaling = {{"default", {.configured = 1, .replicas = 2}}},
                .witnesses = {{"sinkd-app.web", 2}}};
};

TEST_F(Store, GivesBackWhatWasSaved) {
  save({.node = "web", .intent = intent, .sinks = {{7, stalled}}});
  const Remembered loaded = Reader(folder, DaemonIs::up).remembered().value();
  EXPECT_EQ(loaded.node, "web");
  EXPECT_EQ(loaded.intent, intent);
  EXPECT_THAT(loaded.sinks, ElementsAre(stalled));
  EXPECT_THAT(ask("SELECT last_status_change_at FROM sink_statuses"),
              ElementsAre("2026-09-11 12:00:00.616+00"));
}

TEST_F(Store, OpensADatabaseOfFormatVersion1) {
  restore("tests/unit/core/fixtures/state-v1.sql");
  EXPECT_THAT(Reader(folder, DaemonIs::down).remembered().value().sinks, ElementsAre(stalled));
  EXPECT_THAT(ask("SELECT name FROM stream_statuses", DaemonIs::down), SizeIs(0));
  Database database = open();
  const Remembered loaded = load_state(database).value();
  EXPECT_EQ(loaded.intent, intent);
  EXPECT_THAT(loaded.sinks, ElementsAre(stalled));
  EXPECT_THAT(ask("SELECT status FROM sink_status_history"), ElementsAre("starting", "stalled"));
  EXPECT_THAT(ask("SELECT position FROM rejected_records"), ElementsAre("app.log at offset 9"));
}

TEST_F(Store, GivesBackARun) {
  save({.streams = {{3, paused}},
        .stream_transitions = {{.name = "copy", .run_id = paused.run_id, .state = paused.state}}});
  EXPECT_THAT(Reader(folder, DaemonIs::up).remembered().value().streams, ElementsAre(paused));
  EXPECT_THAT(ask("SELECT state || ' ' || events FROM stream_statuses"), ElementsAre("PAUSED 4"));
}

TEST_F(Store, OpensADatabaseOfFormatVersion2) {
  restore("tests/unit/core/fixtures/state-v2.sql");
  Database database = open();
  EXPECT_THAT(load_state(database).value().streams, ElementsAre(paused));
  EXPECT_THAT(ask("SELECT state FROM stream_status_history"), ElementsAre("PAUSED"));
}

TEST_F(Store, ADeadDaemonsRunsReadAsPaused) {
  paused.state = {.phase = Phase::running, .since = noon};
  save({.streams = {{3, paused}},
        .stream_transitions = {{.name = "copy", .run_id = paused.run_id, .state = paused.state}}});
  EXPECT_THAT(ask("SELECT state || ' ' || (details ->> 'by') FROM stream_statuses", DaemonIs::down),
              ElementsAre("PAUSED crash"));
  EXPECT_THAT(ask("SELECT state FROM stream_status_history", DaemonIs::down),
              ElementsAre("RUNNING", "PAUSED"));
}

TEST_F(Store, RetentionKeepsEachStreamsLastRun) {
  StreamRecord later = paused;
  later.number = 4;
  later.run_id = "later";
  save({.streams = {{3, paused}, {4, later}}, .forget_before = noon + 1h});
  EXPECT_THAT(ask("SELECT run_id FROM stream_runs"), ElementsAre("later"));
  EXPECT_THAT(ask("SELECT table_name FROM stream_run_tables"), SizeIs(2));
}

TEST_F(Store, RefusesANewerDatabase) {
  open().script("PRAGMA user_version = 99");
  const Result<Database> database = open_state_database(folder, Database::Access::write);
  ASSERT_FALSE(database);
  EXPECT_THAT(database.error().cause, HasSubstr("format version 99"));
}

TEST_F(Store, RetentionKeepsEachSinksNewestRow) {
  save({.transitions = {row("u1", Status::starting, noon), row("u1", Status::running, noon + 1s),
                        row("u2", Status::starting, noon), row("u2", Status::stalled, noon + 2h),
                        row("u2", Status::paused, noon + 3h)},
        .forget_before = noon + 1h});
  EXPECT_THAT(ask("SELECT status FROM sink_status_history"),
              ElementsAre("running", "stalled", "paused"));
}

TEST_F(Store, ARecordRejectedTwiceHasOneRow) {
  const Rejection rejection{.name = "app", .record_id = "1", .position = "p", .reason = "r"};
  save({.rejections = {rejection, rejection}});
  EXPECT_THAT(ask("SELECT reason FROM rejected_records"), SizeIs(1));
}

TEST_F(Store, ADeadDaemonsSinksReadAsPaused) {
  stalled.state.status = Status::running;
  save({.sinks = {{7, stalled}}, .transitions = {row("u7", Status::running, noon)}});
  EXPECT_THAT(ask("SELECT status FROM mz_internal.mz_sink_statuses"), ElementsAre("running"));
  EXPECT_THAT(ask("SELECT status FROM mz_internal.mz_sink_statuses", DaemonIs::down),
              ElementsAre("paused"));
  EXPECT_THAT(
      ask("SELECT details ->> '$.hints[0]' FROM sink_status_history ORDER BY seq DESC LIMIT 1",
          DaemonIs::down),
      ElementsAre("The daemon ended unexpectedly"));
}

TEST_F(Store, AQueryCanOnlyRead) {
  save({.sinks = {{7, stalled}}});
  for (const std::string& sql : std::vector<std::string>{
           "DELETE FROM sink_records", "PRAGMA user_version = 3", "CREATE TEMP TABLE t (a)",
           "ATTACH '" + folder + "/copy.db' AS copy", "VACUUM INTO '" + folder + "/copy.db'"}) {
    EXPECT_THAT(ask(sql), ElementsAre(HasSubstr("read-only"))) << sql;
  }
  EXPECT_THAT(ask("SELECT 'a'; SELECT 'b'"), ElementsAre("give exactly one statement"));
  EXPECT_THAT(ask("SELECT value FROM sink_statuses, json_each(details, '$.hints'); -- all\n"),
              ElementsAre("Say \"when\"."));
  EXPECT_FALSE(std::filesystem::exists(folder + "/copy.db"));
}

TEST(Time, IsReadInItsUsualSpellings) {
  EXPECT_EQ(parse_time("2026-09-11 12:00:00.616+00"), noon);
  EXPECT_EQ(parse_time("2026-09-11T14:00:00.616+02:00"), noon);
  EXPECT_EQ(parse_time("2026-09-11T12:00:00Z"), noon - 616ms);
  EXPECT_EQ(parse_time("2026-09-11"), noon - 12h - 616ms);
  EXPECT_FALSE(parse_time("2026-09-11 noon"));
}

}  // namespace
}  // namespace sinkd
