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

  /// Returns how many steps it took.
  int forget_before(WallTime time) {
    Database database = open();
    int steps = 1;
    while (save_changes(database, {.forget_before = time}).value().more_to_forget) {
      ++steps;
    }
    return steps;
  }

  static std::vector<std::int64_t> seqs(const Result<Relation>& history) {
    std::vector<std::int64_t> found;
    for (const SqlRow& row : history.value().rows) {
      found.push_back(std::get<std::int64_t>(row.back()));
    }
    return found;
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

TEST_F(Store, ALongHistoryIsForgottenInSteps) {
  Changes changes;
  for (int number = 1; number <= 2500; ++number) {
    const WallTime time = noon + (number * 1s);
    paused.number = number;
    paused.state.since = time;
    changes.streams[number] = paused;
    changes.stream_transitions.push_back({.name = "copy", .state = paused.state});
    changes.transitions.push_back(row("u1", Status::running, time));
    changes.rejections.push_back({.occurred_at = time, .record_id = std::to_string(number)});
  }
  save(changes);
  EXPECT_GT(forget_before(noon + 2499s), 2);
  for (const std::string table :
       {"sink_status_history", "stream_status_history", "stream_runs", "rejected_records"}) {
    EXPECT_THAT(ask("SELECT 'a row' FROM " + table), SizeIs(2)) << table;
  }
  EXPECT_THAT(ask("SELECT table_name FROM stream_run_tables"), SizeIs(4));
}

TEST_F(Store, AHistoryIsReadFromItsEndOrAfterASeq) {
  SinkRecord earlier = stalled;
  earlier.number = 6;
  earlier.state = {.status = Status::dropped};
  save(
      {.sinks = {{6, earlier}, {7, stalled}},
       .transitions = {row("u6", Status::running, noon), row("u6", Status::dropped, noon + 1s),
                       row("u9", Status::running, noon + 2s), row("u7", Status::running, noon + 3s),
                       row("u7", Status::stalled, noon - 1h)}});  // The clock was set back.
  const Reader reader(folder, DaemonIs::up);
  EXPECT_THAT(seqs(reader.history("app", {})), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(seqs(reader.history("app", {.newest = 3})), ElementsAre(2, 4, 5));
  EXPECT_THAT(seqs(reader.history("app", {.newest = 0})), SizeIs(0));
  EXPECT_THAT(seqs(reader.history({}, {.after_seq = 2})), ElementsAre(3, 4, 5));
  EXPECT_THAT(seqs(reader.history({}, {.since = noon + 1s, .newest = 2})), ElementsAre(3, 4));
  EXPECT_THAT(seqs(reader.history({}, {.since = noon + 1h})), SizeIs(0));
  EXPECT_THAT(seqs(Reader(folder, DaemonIs::down).history("app", {.newest = 2})),
              ElementsAre(5, 6));
}

TEST_F(Store, ARunsHistoryStartsWithTheReadyBeforeIt) {
  Changes changes;
  for (const char* run_id : {"", "first", "first", "second", "second", "second", ""}) {
    changes.stream_transitions.push_back({.name = "copy", .run_id = run_id});
  }
  changes.stream_transitions.push_back({.name = "other", .run_id = "third"});
  save(changes);
  const Reader reader(folder, DaemonIs::up);
  EXPECT_THAT(seqs(reader.stream_history("copy", "first", {})), ElementsAre(1, 2, 3));
  EXPECT_THAT(seqs(reader.stream_history("copy", "first", {.newest = 1})), ElementsAre(3));
  EXPECT_THAT(seqs(reader.stream_history("copy", "second", {})), ElementsAre(4, 5, 6));
  EXPECT_THAT(seqs(reader.stream_history("copy", "second", {.after_seq = 5})), ElementsAre(6));
  EXPECT_THAT(seqs(reader.stream_history("copy", "", {})), ElementsAre(7));
  EXPECT_THAT(seqs(reader.stream_history("copy", {}, {.newest = 2})), ElementsAre(6, 7));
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
