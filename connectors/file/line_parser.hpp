#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/file/entry.hpp"
#include "connectors/file/options.hpp"

namespace sinkd::file {

/// What a container runtime wrapped in one line of its log.
struct Output {
  Channel channel = Channel::bare;
  std::string_view time;
  std::string_view text;
  bool partial = false;  ///< The container's line goes on in the channel's next output.
};

/// Reads what is inside a line. A result lasts until the next call.
class LineParser {
 public:
  LineParser();
  LineParser(const LineParser&) = delete;
  LineParser& operator=(const LineParser&) = delete;
  ~LineParser();

  /// Nothing if the line does not have that runtime's format.
  std::optional<Output> output(std::string_view line, Parse format);

  /// The line without the space around it, if it is a valid JSON object. If it is one only with
  /// U+FFFD for what is not UTF-8, that is a repaired copy.
  std::optional<std::string_view> object(std::string_view line);
  [[nodiscard]] bool repaired() const { return !repaired_.empty(); }
  /// Whether that object has this key.
  [[nodiscard]] bool has_key(std::string_view key) const;

 private:
  struct Json;

  std::optional<Output> docker_output(std::string_view line);

  std::unique_ptr<Json> json_;
  std::string repaired_;
  std::string text_;
};

}  // namespace sinkd::file
