#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <deque>
#include <map>
#include <optional>
#include <span>

#include "connectors/formats/readback/parser.hpp"

namespace sinkd::formats {

/// Enough of a schema to find where each value ends. It has only the types that sinkd writes.
struct AvroType {
  enum class Form : std::uint8_t { null, varint, fixed, sized, array, choice, record };

  Form form = Form::null;
  std::size_t size = 0;
  std::vector<const AvroType*> parts;
  std::vector<std::string> names;  ///< Of a record's fields.
};

namespace {

using Form = AvroType::Form;

constexpr std::size_t avro_frame_bytes = 5;

std::optional<std::int64_t> take_varint(std::string_view& bytes) {
  std::uint64_t zigzag = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    zigzag |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
    }
  }
  return std::nullopt;
}

bool take_bytes(std::string_view& bytes, std::optional<std::int64_t> count) {
  const bool fits = count && *count >= 0 && *count <= std::ssize(bytes);
  bytes.remove_prefix(fits ? *count : 0);
  return fits;
}

/// The type itself, or the branch that the bytes choose. Null if they choose none.
const AvroType* take_branch(std::string_view& bytes, const AvroType& type) {
  if (type.form != Form::choice) {
    return &type;
  }
  const std::int64_t branch = take_varint(bytes).value_or(-1);
  return branch >= 0 && branch < std::ssize(type.parts) ? type.parts[branch] : nullptr;
}

bool take_value(std::string_view& bytes, const AvroType* type);

bool take_items(std::string_view& bytes, const AvroType& item) {
  for (auto count = take_varint(bytes); count; count = take_varint(bytes)) {
    if (*count == 0) {
      return true;
    }
    // A block may give its size. Else its count must be one that the bytes can hold.
    if (*count < 0 ? !take_bytes(bytes, take_varint(bytes)) : *count > std::ssize(bytes)) {
      return false;
    }
    for (; *count > 0; --*count) {
      if (!take_value(bytes, &item)) {
        return false;
      }
    }
  }
  return false;
}

bool take_value(std::string_view& bytes, const AvroType* type) {
  if (type == nullptr) {
    return false;
  }
  switch (type->form) {
    case Form::varint:
      return take_varint(bytes).has_value();
    case Form::sized:
      return take_bytes(bytes, take_varint(bytes));
    case Form::array:
      return take_items(bytes, *type->parts.front());
    case Form::choice:
      return take_value(bytes, take_branch(bytes, *type));
    case Form::record:
      return std::ranges::all_of(type->parts,
                                 [&](const AvroType* part) { return take_value(bytes, part); });
    default:
      return take_bytes(bytes, type->size);
  }
}

/// Throws on what is not such a schema. A record is known only after its end, so none holds itself.
class AvroCompiler {
 public:
  explicit AvroCompiler(std::deque<AvroType>& store) : store_(store) {}

  const AvroType* compile(const boost::json::value& schema) {
    if (schema.is_string()) {
      return named(std::string(schema.get_string()));
    }
    AvroType type{.form = Form::choice};
    if (schema.is_array()) {
      for (const boost::json::value& branch : schema.get_array()) {
        type.parts.push_back(compile(branch));
      }
    } else if (schema.at("type") == "array") {
      type = {.form = Form::array, .parts = {compile(schema.at("items"))}};
    } else if (schema.at("type") == "record") {
      return record(schema.as_object());
    } else {
      return compile(schema.at("type"));
    }
    return &store_.emplace_back(std::move(type));
  }

 private:
  static std::string last_part(std::string_view name) {
    return std::string(name.substr(name.rfind('.') + 1));
  }

  const AvroType* record(const boost::json::object& schema) {
    AvroType type{.form = Form::record};
    for (const boost::json::value& field : schema.at("fields").as_array()) {
      type.names.emplace_back(field.at("name").as_string());
      type.parts.push_back(compile(field.at("type")));
    }
    return records_[last_part(schema.at("name").as_string())] =
               &store_.emplace_back(std::move(type));
  }

  [[nodiscard]] const AvroType* named(const std::string& name) const {
    static const std::map<std::string, AvroType> primitives{
        {"null", {.form = Form::null}},
        {"boolean", {.form = Form::fixed, .size = 1}},
        {"int", {.form = Form::varint}},
        {"long", {.form = Form::varint}},
        {"float", {.form = Form::fixed, .size = 4}},
        {"double", {.form = Form::fixed, .size = 8}},
        {"string", {.form = Form::sized}},
        {"bytes", {.form = Form::sized}}};
    return primitives.contains(name) ? &primitives.at(name) : records_.at(last_part(name));
  }

  std::deque<AvroType>& store_;
  std::map<std::string, const AvroType*> records_;  ///< A registry may drop a name's namespace.
};

class AvroParser final : public Parser {
 public:
  explicit AvroParser(SchemaFinder find) : find_(std::move(find)) {}

  Result<bool> open(std::string_view framed, Members& members) override {
    if (framed.size() < avro_frame_bytes || framed.front() != '\0') {
      return false;
    }
    std::uint32_t id = 0;
    for (const unsigned char byte : framed.substr(1, avro_frame_bytes - 1)) {
      id = id << 8 | byte;
    }
    auto known = schemas_.find(id);
    if (known == schemas_.end()) {
      const Result<std::string> text = find_(id);
      if (!text) {
        return fail(text.error());
      }
      known = schemas_.emplace(id, compiled(*text)).first;
    }
    return split({.value = Kept::of(framed.substr(avro_frame_bytes)), .type = known->second},
                 members);
  }

  bool split(const Member& structure, Members& members) const override {
    members.clear();
    if (structure.type == nullptr || structure.type->form != Form::record) {
      return false;
    }
    std::string_view bytes = structure.value.bytes;
    for (const AvroType* part : structure.type->parts) {
      const AvroType* const type = take_branch(bytes, *part);
      const char* const start = bytes.data();
      if (!take_value(bytes, type)) {
        return false;
      }
      members.push_back(
          {.name = structure.type->names[members.size()],
           .value = type->form == Form::null ? Kept::null() : Kept::of({start, bytes.data()}),
           .type = type});
    }
    return bytes.empty();
  }

  [[nodiscard]] std::vector<std::string> spelt(std::vector<std::string> names) const override {
    std::vector<Schema> fields(names.size());
    std::ranges::transform(names, fields.begin(),
                           [](const std::string& name) { return Schema{.field = name}; });
    return avro_field_names(fields);
  }

  [[nodiscard]] std::string_view letters(std::string_view bytes) const override {
    take_varint(bytes);
    return bytes;
  }

  [[nodiscard]] std::int64_t number(std::string_view bytes) const override {
    return take_varint(bytes).value_or(0);
  }

  [[nodiscard]] std::string show(std::string_view bytes, Kind kind) const override {
    if (kind == Kind::int16 || kind == Kind::int32 || kind == Kind::int64) {
      return std::to_string(number(bytes));
    }
    const std::string_view inner = kind == Kind::bytes ? letters(bytes) : bytes;
    return kind == Kind::string
               ? std::string(letters(bytes))
               : fmt::format("\\x{:02x}", fmt::join(std::as_bytes(std::span(inner)), ""));
  }

 private:
  const AvroType* compiled(const std::string& text) {
    try {
      return AvroCompiler(store_).compile(boost::json::parse(text));
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  SchemaFinder find_;
  std::deque<AvroType> store_;
  std::map<std::uint32_t, const AvroType*> schemas_;  ///< Null if it is none of ours.
};

}  // namespace

std::unique_ptr<Parser> make_avro_parser(SchemaFinder find) {
  return std::make_unique<AvroParser>(std::move(find));
}

}  // namespace sinkd::formats
