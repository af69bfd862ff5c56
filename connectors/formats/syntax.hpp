#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/formats/buffer.hpp"

namespace sinkd::formats {

/// How one format spells values. Whoever uses it knows their schema, and keeps to it.
class Syntax {
 public:
  struct Marks {
    std::string_view null;
    std::string_view present;  ///< Before a value that might have been null.
    std::string_view open_struct;
    std::string_view close_struct;
    std::string_view open_array;
    std::string_view first_item;  ///< Before it.
    std::string_view later_item;
    std::string_view close_array;
  };

  explicit Syntax(const Marks& punctuation) : marks(punctuation) {}
  virtual ~Syntax() = default;

  /// What goes before a struct's field.
  [[nodiscard]] virtual std::string label(std::string_view name, bool first) const = 0;

  virtual void boolean(Buffer& out, bool value) const = 0;
  virtual void integer(Buffer& out, std::int64_t value) const = 0;
  /// An integer that is in decimal already.
  virtual void digits(Buffer& out, std::string_view text) const = 0;
  virtual void real(Buffer& out, float value) const = 0;
  virtual void real(Buffer& out, double value) const = 0;
  /// Repairs what is not UTF-8.
  virtual void text(Buffer& out, std::string_view text) const = 0;
  virtual void bytes(Buffer& out, std::string_view bytes) const = 0;

  const Marks marks;
};

const Syntax& json_syntax();
/// Byte for byte as Kafka Connect writes it, which a key must be to keep its partition.
const Syntax& connect_json_syntax();
const Syntax& avro_syntax();

}  // namespace sinkd::formats
