#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/formats/buffer.hpp"

// The text forms of core/model/table.hpp that hold several values.
namespace sinkd::formats {

/// Takes an array's text apart, from left to right. Its bounds are passed over.
class ArrayScanner {
 public:
  enum class Token : std::uint8_t { open, close, item, null, end, malformed };

  /// `room` is for an item that has to be unescaped.
  ArrayScanner(std::string_view array, std::string& room);

  Token next();
  /// The latest, until the next.
  [[nodiscard]] std::string_view item() const { return item_; }

 private:
  std::string_view rest_;
  std::string& room_;
  std::string_view item_;
};

/// Writes a map as a JSON object, with its keys in Debezium's order. Says whether it was one.
bool write_map_as_json(Buffer& out, std::string_view map);

}  // namespace sinkd::formats
