#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/verify/verify.hpp"

namespace sinkd::verify {

/// A source and a destination in memory, which a test may change whenever the job "catches up".
struct World {
  using Values = std::vector<std::string>;  ///< `?` is a value that an update left out.
  struct Record {
    Held::Act act = Held::Act::add;
    Values values;
  };
  struct File {
    std::vector<std::string> lines;  ///< Each takes one byte.
    Rereading::Standing standing;
  };

  Report compared();
  /// Like `missing (id)=(7)`, with `x2` after one that counts twice.
  std::vector<std::string> differences();
  std::uint64_t uncompared();

  // The source: a table (id, a, b), or else the files of one log, oldest first.
  std::vector<Values> rows;
  std::vector<File> files;

  std::vector<Record> records;  ///< A line's values are its message and its path.
  Holding holding{.fields = {"id", "a", "b"}, .key = {0}};
  Start start = Start::beginning;
  Rejections rejections;
  std::function<void()> on_catch_up = [] {};
  std::function<void()> on_snapshot = [] {};
  int commits = 0;
};

}  // namespace sinkd::verify
