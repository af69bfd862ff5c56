#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

using testing::AllOf;
using testing::Field;

class Holding : public Tailing {
 protected:
  void write_and_delete(const std::string& text) {
    append("app.log", text);
    tend();
    remove("app.log");
    tend();
    tick();
  }

  auto loss_of(int from, int to, const std::string& reason) {
    return AllOf(Field(&Loss::position, path("app.log") + ", bytes " + std::to_string(from) +
                                            " to " + std::to_string(to)),
                 Field(&Loss::bytes, to - from), Field(&Loss::reason, HasSubstr(reason)));
  }
};

TEST_F(Holding, DeletedFilesAreHeldFromBeforeTheFirstOpen) {
  boot();
  write_and_delete("a\n");
  write_and_delete("bb\n");
  tend(1h);
  EXPECT_EQ(health.held_deleted_bytes, 5);
  open();
  EXPECT_THAT(deliver_later(), ElementsAre("a", "bb"));
  EXPECT_EQ(health.held_deleted_bytes, 0);
  EXPECT_THAT(progress, SizeIs(1));
}

TEST_F(Holding, ADeletedFileIsHeldUntilItIsCommitted) {
  start();
  write_and_delete("a\n");
  EXPECT_THAT(read().rows, SizeIs(1));
  tend(1h);
  fail_attempt();
  tend(1h);
  EXPECT_EQ(health.lag_bytes, 2);
  open();
  EXPECT_THAT(deliver(), ElementsAre("a"));
}

TEST_F(Holding, PastMaxHeldTheOldestIsGivenUpAndReportedOnce) {
  options.max_held = 7;
  append("app.log", "a\n");
  start();
  deliver();
  fail_attempt();
  write_and_delete("b\n");
  write_and_delete("cc\n");
  EXPECT_THAT(losses, IsEmpty());
  write_and_delete("dd\n");
  EXPECT_EQ(health.held_deleted_bytes, 6);
  EXPECT_THAT(losses, ElementsAre(loss_of(2, 4, "max_held")));
  open();
  EXPECT_THAT(deliver_later(), ElementsAre("cc", "dd"));
  EXPECT_THAT(losses, SizeIs(1));
}

TEST_F(Holding, WhatIsGivenUpBeforeTheFirstOpenIsMeasuredAgainstTheProgress) {
  options.max_held = 0;
  append("app.log", "sent\n");
  start();
  deliver();
  boot();
  write_and_delete("lost\n");
  EXPECT_EQ(health.held_deleted_bytes, 0);
  EXPECT_THAT(health.warnings, testing::Contains(HasSubstr("max_held")));
  open();
  deliver_later();
  EXPECT_THAT(losses, ElementsAre(loss_of(5, 10, "max_held")));
}

TEST_F(Holding, AFileWhoseArchiveExistsIsNoLoss) {
  options.max_held = 0;
  append("app.log.1", "a\n");
  boot();
  compress("app.log.1");
  tend();
  EXPECT_EQ(health.held_deleted_bytes, 0);
  open();
  EXPECT_THAT(deliver_later(), ElementsAre("a"));
  EXPECT_THAT(losses, IsEmpty());
}

TEST_F(Holding, MaxHeldSparesAFileThatIsBeingDelivered) {
  options.max_held = 0;
  start();
  write_and_delete("a\n");
  EXPECT_THAT(deliver(), ElementsAre("a"));
}

TEST_F(Holding, UnsentBytesOfATruncatedFileAreALoss) {
  append("app.log", "a\n");
  start();
  deliver();
  append("app.log", "b\n");
  read();
  truncate("app.log");
  tend();
  EXPECT_THAT(losses, IsEmpty()) << "its commit may yet succeed";
  fail_attempt();
  open();
  deliver_later();
  EXPECT_THAT(losses, ElementsAre(loss_of(2, 4, "truncated")));
}

TEST_F(Holding, ACommitWhoseReplyIsLostIsNoLoss) {
  append("app.log", "a\n");
  start();
  read();
  commit(false);
  fail_attempt();
  truncate("app.log");
  tend(1h);
  open();
  EXPECT_THAT(deliver_later(), IsEmpty());
  EXPECT_THAT(losses, IsEmpty());
}

TEST_F(Holding, ABacklogThatIsDeletedWhileTheDaemonIsDownIsTheSameLossOnEachStart) {
  append("app.log", "a\nb\n");
  start();
  want.max_rows = 1;
  read();
  commit();
  crash();
  remove("app.log");
  start();
  tend();
  start();
  deliver_later();
  ASSERT_THAT(losses, ElementsAre(loss_of(2, 4, "deleted"), loss_of(2, 4, "deleted")));
  EXPECT_EQ(losses[0].id, losses[1].id);
  start();
  deliver_later();
  EXPECT_THAT(losses, SizeIs(2));
}

TEST_F(Holding, AReloadKeepsWhatIsHeld) {
  start();
  write_and_delete("a\n");
  options.shape.fields = {{"env", "prod"}};
  reload();
  EXPECT_THAT(deliver(), ElementsAre("a"));
  EXPECT_THAT(column("env"), ElementsAre("prod"));
}

}  // namespace
}  // namespace sinkd::file
