#pragma once

#include <random>
#include <string>
#include <vector>

#include "connectors/postgres/position.hpp"

// Replication messages, as the server writes them.
namespace sinkd::postgres {

using namespace std::string_literals;

/// Each field is `n`, `u`, or `t` and its text.
using Fields = std::vector<std::string>;

inline std::string number(std::uint64_t value, int width) {
  std::string bytes;
  while (width-- > 0) {
    bytes += static_cast<char>(value >> (8 * width));
  }
  return bytes;
}

inline std::string data(const std::string& payload, Lsn lsn = 0x100) {
  return "w" + number(lsn, 8) + number(0, 8) + number(0, 8) + payload;
}

inline std::string tuple(const Fields& fields) {
  std::string bytes = number(fields.size(), 2);
  for (const std::string& field : fields) {
    bytes += field[0] == 't' ? "t" + number(field.size() - 1, 4) + field.substr(1) : field;
  }
  return bytes;
}

inline Fields random_fields(std::mt19937& random, std::string_view kinds) {
  Fields fields(1 + random() % 6);
  for (std::string& field : fields) {
    field = kinds[random() % kinds.size()];
    for (auto size = field == "t" ? random() % 12 : 0; size > 0; --size) {
      field += static_cast<char>(random());
    }
  }
  return fields;
}

inline const std::string relation =
    data("R" + number(7, 4) + "public\0orders\0d"s + number(2, 2) + "\1id\0"s + number(20, 4) +
         number(0xffffffff, 4) + "\0total\0"s + number(1700, 4) + number(786438, 4));

inline std::vector<std::string> one_of_each(std::mt19937& random) {
  const auto row = [&] { return tuple(random_fields(random, "ttnu")); };
  return {"k" + number(9, 8) + number(0, 8) + '\1',
          data("B" + number(9, 8) + number(1, 8) + number(5, 4)),
          data("C\0"s + number(9, 8) + number(10, 8) + number(1, 8)),
          relation,
          data("I" + number(7, 4) + "N" + row()),
          data("U" + number(7, 4) + "N" + row()),
          data("U" + number(7, 4) + "O" + row() + "N" + row()),
          data("D" + number(7, 4) + "K" + row()),
          data("T" + number(2, 4) + '\0' + number(7, 4) + number(8, 4)),
          data("Y" + number(7, 4) + "public\0mood\0"s),
          data("O" + number(7, 8) + "elsewhere\0"s)};
}

}  // namespace sinkd::postgres
