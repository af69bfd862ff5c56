#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/time.hpp"

namespace sinkd::config {

/// One place in the configuration, which may hold nothing. Reading it never fails: a mistake is
/// noted with its file and line, and the fallback is returned, so that one pass finds them all.
/// A configuration with a mistake is never run. Cheap to copy; not to be kept after loading.
class Value {
 public:
  struct Place;
  explicit Value(std::shared_ptr<const Place> place) : place_(std::move(place)) {}

  /// Whether the file sets it.
  explicit operator bool() const;
  /// Notes a mistake if the file does not set it, or gives it nothing or an empty list.
  [[nodiscard]] Value required() const;

  /// Expects a mapping, and notes each key that is not one of these, with the nearest that is.
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  /// For a key that takes either one value or a mapping.
  [[nodiscard]] bool is_mapping() const;
  Value operator[](std::string_view key) const;
  /// A mapping whose keys are the user's own, in the file's order.
  [[nodiscard]] std::vector<std::pair<std::string, Value>> entries() const;
  /// One value counts as a list of one.
  [[nodiscard]] std::vector<Value> list() const;

  /// With variables expanded.
  [[nodiscard]] std::string text(std::string_view fallback = {}) const;
  /// Like `text`, and from now on kept out of every message.
  [[nodiscard]] std::string secret() const;
  /// Keeps one part of its text out of every message, such as the password in a URL.
  void conceal(std::string_view part) const;
  /// With no variables expanded: a query or a regular expression.
  [[nodiscard]] std::string verbatim() const;
  /// Absolute. A relative one starts at `folder`.
  [[nodiscard]] std::filesystem::path path() const;
  [[nodiscard]] bool boolean(bool fallback) const;
  [[nodiscard]] std::int64_t integer(std::int64_t fallback, std::int64_t min,
                                     std::int64_t max) const;
  [[nodiscard]] Duration duration(Duration fallback, Duration min = Duration(1)) const;
  [[nodiscard]] std::uint64_t size(std::uint64_t fallback, std::uint64_t min,
                                   std::uint64_t max) const;

  /// One of these words, in any letter case. The first is the default.
  template <typename T>
  [[nodiscard]] T keyword(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string_view> words;
    for (const auto& choice : choices) {
      words.push_back(choice.first);
    }
    return std::data(choices)[keyword_index(words)].second;
  }
  /// Likewise, and returns the word as it is spelt here.
  [[nodiscard]] std::string keyword(const std::vector<std::string_view>& words) const {
    return std::string(words[keyword_index(words)]);
  }

  /// The absolute path of the main file's folder.
  [[nodiscard]] std::filesystem::path folder() const;
  /// Its text is not known: it is a mistake already, or needs a variable that `check --offline`
  /// does without. Then `refuse` says nothing. Ask after reading it.
  [[nodiscard]] bool unknown() const;

  /// Notes a mistake here. The file, the line and the key's path are added.
  void refuse(std::string_view cause, std::string_view fix = {}) const;

  /// The loader's view of it.
  [[nodiscard]] const Place& place() const { return *place_; }

 private:
  [[nodiscard]] std::size_t keyword_index(const std::vector<std::string_view>& words) const;

  std::shared_ptr<const Place> place_;
};

/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> nearest_name(std::string_view word,
                                        const std::vector<std::string_view>& candidates);

}  // namespace sinkd::config
