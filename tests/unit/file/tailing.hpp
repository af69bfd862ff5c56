#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/file/options.hpp"
#include "core/model/source.hpp"

namespace sinkd {
inline void PrintTo(const Loss& loss, std::ostream* out) {
  *out << loss.position << ": " << loss.reason;
}
}  // namespace sinkd

namespace sinkd::file {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

using Lines = std::vector<std::string>;

struct Sent {
  std::map<std::string, std::string> cells;  ///< Those that are not absent.
  Origin origin;
  bool document = false;
};

/// `count` lines such as `a7`, each with its LF.
std::string numbered(const std::string& prefix, int count);
Lines lines_of(const std::string& text);

/// A source on a real folder, with a manual clock and a destination in memory.
class Tailing : public testing::Test {
 protected:
  Tailing();
  ~Tailing() override;

  // The folder. Names are relative to it.
  [[nodiscard]] std::string path(const std::string& name) const { return folder / name; }
  [[nodiscard]] bool exists(const std::string& name) const;
  [[nodiscard]] std::string contents(const std::string& name) const;
  void append(const std::string& name, const std::string& text) const;
  void move(const std::string& from, const std::string& to) const;
  void copy(const std::string& from, const std::string& to) const;
  void truncate(const std::string& name) const;
  void remove(const std::string& name) const;
  void append_gzip(const std::string& name, const std::string& text) const;
  /// Like gzip: NAME becomes NAME.gz, with its time.
  void compress(const std::string& name) const;
  void backdate(const std::string& name, Duration age) const;
  /// Returns once new files get a later time stamp than any so far.
  void tick() const;

  // The configuration. It takes effect at the next `start` or `reload`.
  void select(const Lines& patterns);
  void start_records_with(const std::string& pattern);

  // The daemon.
  /// A new process, which has not reached its destination.
  void boot();
  void start(Start where = Start::beginning);
  void reload();
  void open(Start where = Start::beginning);
  /// The attempt fails, and what was staged is dropped.
  void fail_attempt();
  void crash();
  /// A second passes, or more, and the source is tended.
  void tend(Duration time = 1s);
  const Batch& read();
  void commit(bool acknowledged = true);
  /// Delivers all that there is, and returns the messages that are new.
  Lines deliver();
  /// Likewise, once every rotated file has been quiet for long enough.
  Lines deliver_later();

  [[nodiscard]] Lines column(const std::string& name) const;

  std::filesystem::path folder;
  Options options;
  Want want{.max_bytes = std::size_t{64} * 1024};
  Instant now = Instant() + 1000h;
  Call call{1min};
  std::unique_ptr<Source> source;
  Batch batch;
  Health health;
  std::vector<Loss> losses;
  Progress progress;
  std::vector<Sent> sent;

 private:
  std::vector<Sent> staged_;
  Delta staged_delta_;
};

}  // namespace sinkd::file
