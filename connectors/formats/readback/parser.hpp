#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/schema.hpp"
#include "core/model/audit.hpp"

// The reverse of a Syntax, as far as `sinkd verify` needs it.
namespace sinkd::formats {

struct AvroType;

/// One field of a struct, as it was written.
struct Member {
  std::string_view name;
  Kept value;
  const AvroType* type = nullptr;
};

using Members = std::vector<Member>;

/// Takes structs apart without decoding their values. The bytes may be anybody's. For one thread.
class Parser {
 public:
  virtual ~Parser() = default;

  /// Takes off a Frame, and splits what is in it. False if that is no struct.
  virtual Result<bool> open(std::string_view framed, Members& members) = 0;
  virtual bool split(const Member& structure, Members& members) const = 0;

  /// What members are called that have these names in a Schema.
  [[nodiscard]] virtual std::vector<std::string> spelt(std::vector<std::string> names) const = 0;
  /// One spelling for all those of a value: `bytes` itself, or what it has written to `room`. Any
  /// thread may call it.
  [[nodiscard]] virtual std::string_view plain(std::string_view bytes,
                                               std::string& /*room*/) const {
    return bytes;
  }
  /// A string, with any escapes still in it.
  [[nodiscard]] virtual std::string_view letters(std::string_view bytes) const = 0;
  [[nodiscard]] virtual std::int64_t number(std::string_view bytes) const = 0;
  /// For people.
  [[nodiscard]] virtual std::string show(std::string_view bytes, Kind kind) const = 0;
};

/// Gives the Avro schema that has this id; nothing if none has.
using SchemaFinder = std::function<Result<std::string>(std::uint32_t id)>;

std::unique_ptr<Parser> make_json_parser();
std::unique_ptr<Parser> make_avro_parser(SchemaFinder find);

/// Null if there is none. It tries `guess` first.
inline const Member* member_named(const Members& members, std::string_view name,
                                  std::size_t guess = 0) {
  if (guess < members.size() && members[guess].name == name) {
    return &members[guess];
  }
  for (const Member& member : members) {
    if (member.name == name) {
      return &member;
    }
  }
  return nullptr;
}

}  // namespace sinkd::formats
