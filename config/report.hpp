#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "config/limits.hpp"

namespace sinkd::config {

struct Location {
  std::size_t file = 0;  ///< From `Report::add_file`.
  int line = 0;          ///< From 1; 0 means the whole file.
  int column = 0;

  auto operator<=>(const Location&) const = default;
};

/// The mistakes found so far.
class Report {
 public:
  std::size_t add_file(std::string name);
  /// `FILE:LINE`.
  [[nodiscard]] std::string place(Location where) const;

  /// `key` is a dotted path, or empty. A mistake that aliases repeat is kept once.
  void add(Location where, std::string_view key, std::string_view cause, std::string_view fix = {});
  void add_repeat(std::string_view key, Location first, Location again);
  /// For a mistake that leaves part of a file unread.
  void add_fatal(Location where, std::string_view cause, std::string_view fix = {});

  /// If not, a name that seems to be defined nowhere may be in the part that was not read.
  [[nodiscard]] bool all_read() const { return all_read_; }
  [[nodiscard]] std::size_t size() const { return mistakes_.size(); }
  [[nodiscard]] bool full() const { return size() > max_mistakes; }

  /// In the files' order, with these texts masked.
  [[nodiscard]] std::vector<std::string> lines(const std::set<std::string>& secrets = {}) const;

 private:
  std::vector<std::string> files_;
  /// From the place, the message and the key's last part, to the whole key.
  std::map<std::tuple<Location, std::string, std::string>, std::string> mistakes_;
  bool all_read_ = true;
};

/// Typed text, cut where a slip could have run it into a secret, as in `password:abc`.
std::string excerpt(std::string_view typed);

/// The dotted path of `key` under `parent`, as messages show it.
std::string key_path(std::string_view parent, std::string_view key);

/// Replaces `word` wherever it is not just a part of a longer word.
std::string replace_word(std::string text, std::string_view word, std::string_view replacement);

}  // namespace sinkd::config
