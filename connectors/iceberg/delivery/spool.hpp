#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/model/error.hpp"

namespace sinkd::iceberg {

/// A file with no name, for the rows that wait for one commit. It is made on first use.
class Spool {
 public:
  struct Extent {
    std::int64_t offset = 0;
    std::size_t size = 0;
  };

  explicit Spool(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<Extent> put(std::string_view bytes);
  [[nodiscard]] Result<std::string> get(Extent extent) const;
  /// Gives its room back.
  void clear();
  /// Why it took nothing, since it was last cleared.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

 private:
  [[nodiscard]] Error error_for(std::string_view verb) const;

  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::int64_t size_ = 0;
  std::optional<Error> failure_;
};

}  // namespace sinkd::iceberg
