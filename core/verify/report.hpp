#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sinkd::verify {

enum class Kind : std::uint8_t {
  missing,    ///< Only the source has it.
  repeated,   ///< The destination has it more often.
  different,  ///< Both have its key, or its offset, with other values.
  surplus,    ///< Only the destination has it.
};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::array names{"missing", "repeated", "different", "surplus"};
  return names.at(std::to_underlying(kind));
}

struct Difference {
  Kind kind = Kind::missing;
  std::string record;  ///< `(id)=(7)`, or `/var/log/app.log at offset 80`.
  std::uint64_t count = 1;
  std::vector<std::string> columns;  ///< Those that differ.
};

struct TableReport {
  std::uint64_t source_records = 0;
  std::uint64_t destination_records = 0;  ///< Changes count too.
  std::map<Kind, std::uint64_t> totals;
  std::vector<Difference> differences;  ///< Some of those, in order.
  /// How many records were not compared, by the reason; 0 if there is no telling.
  std::map<std::string, std::uint64_t, std::less<>> uncompared;
  std::vector<std::string> remarks;
};

struct Report {
  std::map<std::string, TableReport> tables;  ///< By full name. Log lines have the job's.
  std::vector<std::string> remarks;
  int rounds = 0;

  [[nodiscard]] std::uint64_t differences() const {
    std::uint64_t sum = 0;
    for (const auto& [name, table] : tables) {
      for (const auto& [kind, count] : table.totals) {
        sum += count;
      }
    }
    return sum;
  }
};

}  // namespace sinkd::verify
