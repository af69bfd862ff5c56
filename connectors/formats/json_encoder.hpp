#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "connectors/formats/encoder.hpp"

namespace sinkd::formats {

class JsonEncoder final : public Encoder {
 public:
  explicit JsonEncoder(const Table& table);

  void encode(const Batch& batch, std::span<const Row> rows, std::size_t enough_bytes,
              Records& records) override;

 private:
  /// One column, and where in the records its latest `"name":value` stands.
  struct Member {
    std::string label;  ///< `"name":`
    bool quoted = true;
    Role role = Role::value;
    Cell latest = Cell::absent();
    std::size_t latest_offset = 0;
    std::size_t latest_size = 0;

    char* write(char* out, const Batch& batch, Cell cell, const Records& records);
  };

  void encode_row(const Batch& batch, const Row& row, Records& records);

  std::vector<Member> members_;
  std::size_t body_ = 0;        ///< Which of them holds a row's document.
  std::size_t frame_room_ = 2;  ///< For the braces, the labels, the commas and any `null`.
};

}  // namespace sinkd::formats
