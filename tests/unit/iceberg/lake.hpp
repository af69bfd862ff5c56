#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "connectors/iceberg/destination.hpp"

namespace sinkd::iceberg {

using Texts = std::vector<std::string>;

/// A change to a table whose columns are `k` and `v`.
struct Edit {
  Op op = Op::insert;
  std::uint32_t table = 0;
  std::string k;
  std::string v;
};

/// What becomes of a request to commit.
enum class Fate : std::uint8_t { answered, request_lost, answer_lost };

/// Calls a destination as the core does.
class Writer {
 public:
  Writer(const Settings& settings, const JobContext& job, Tables tables)
      : destination_(make_destination(settings, job)), tables_(std::move(tables)) {}

  Result<> open();
  /// In one commit, whose progress is `step`; then maintains the tables.
  Result<> deliver(const std::vector<Edit>& edits, int step);
  /// 0 if there has been none.
  [[nodiscard]] int step() const;

 private:
  Call call_{std::chrono::seconds(60)};
  std::unique_ptr<Destination> destination_;
  Tables tables_;
  Progress progress_;
};

/// An embedded catalog, and a source's tables: `numbers` and `words`, whose key `k` is such, and
/// `bag`, which has no key. Locations start at the working folder, so a warehouse can be copied.
class Lake : public testing::Test {
 protected:
  Lake();
  ~Lake() override;

  [[nodiscard]] Writer writer() const { return {settings, job, tables}; }
  /// As `k=v`, sorted.
  [[nodiscard]] Texts rows(std::size_t table) const;

  std::filesystem::path checkout = std::filesystem::current_path();
  std::filesystem::path folder;
  /// Is given the name of the table.
  std::function<Fate(const std::string&)> fate = [](const auto&) { return Fate::answered; };
  Settings settings;
  JobContext job;
  Tables tables;
};

/// Its error, or `fine`.
inline std::string outcome(const Result<>& result) {
  return result ? "fine" : result.error().text();
}

}  // namespace sinkd::iceberg
