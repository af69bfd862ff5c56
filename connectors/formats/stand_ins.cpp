#include "connectors/formats/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

std::string zero_text(const Column& column) {
  if (column.array) {
    return "{}";
  }
  switch (column.type) {
    case Type::int16:
    case Type::int32:
    case Type::int64:
    case Type::float32:
    case Type::float64:
      return "0";
    case Type::decimal:
      return fmt::format("{:.{}f}", 0.0, std::max(column.scale.value_or(0), 0));
    case Type::date:
      return "1970-01-01";
    case Type::time:
      return "00:00:00";
    case Type::zoned_time:
      return "00:00:00+00";
    case Type::local_timestamp:
      return "1970-01-01 00:00:00";
    case Type::interval:
      return "PT0S";
    case Type::bytes:
      return "\\x";
    case Type::point:
      return "(0,0)";
    case Type::vector:
      return "[]";
    default:
      return "";
  }
}

std::string placeholder_text(const Column& column) {
  if (column.type == Type::map) {
    return fmt::format(R"({{"{0}":"{0}"}})", unavailable);
  }
  return std::string(column.type == Type::uuid ? unavailable_uuid : unavailable);
}

bool write_placeholder(Buffer& out, const Column& column, const Schema& schema,
                       const Syntax& syntax) {
  if (schema.kind == Kind::string) {
    syntax.text(out, placeholder_text(column));
  } else if (schema.kind == Kind::bytes) {
    syntax.bytes(out, unavailable);
  } else if (schema.kind == Kind::structure && column.type == Type::decimal) {
    const std::vector<std::string> labels = labels_of(schema, syntax);
    out.append(labels[0]);
    syntax.integer(out, 0);
    out.append(labels[1]);
    syntax.bytes(out, unavailable);
    out.append(syntax.marks.close_struct);
  } else {
    return false;
  }
  return true;
}

bool write_code(Buffer& out, Kind kind, char letter, const Syntax& syntax) {
  if (kind == Kind::float32) {
    syntax.real(out, static_cast<float>(letter));
  } else if (kind == Kind::float64) {
    syntax.real(out, static_cast<double>(letter));
  } else if (kind == Kind::int16 || kind == Kind::int32 || kind == Kind::int64) {
    syntax.integer(out, letter);
  } else {
    return false;
  }
  return true;
}

/// An array has one item with the placeholder, or else a number for each of its letters.
bool write_placeholder_array(Buffer& out, const Column& column, const Schema& item,
                             const Syntax& syntax) {
  const auto begin_item = [&](bool first) {
    out.append(first ? syntax.marks.first_item : syntax.marks.later_item);
    out.append(item.optional ? syntax.marks.present : "");
  };
  out.append(syntax.marks.open_array);
  begin_item(true);
  if (!write_placeholder(out, column, item, syntax)) {
    if (!write_code(out, item.kind, unavailable.front(), syntax)) {
      return false;
    }
    for (const char letter : unavailable.substr(1)) {
      begin_item(false);
      write_code(out, item.kind, letter, syntax);
    }
  }
  out.append(syntax.marks.close_array);
  return true;
}

}  // namespace

std::string zero_of(const Column& column, const Coding& coding, const Syntax& syntax) {
  Buffer out;
  if (column.type == Type::timestamp && !column.array) {
    syntax.text(out, "1970-01-01T00:00:00Z");  // With no fraction, whatever its precision.
  } else {
    coding.write(out, zero_text(column));
  }
  return std::string(out.text());
}

std::optional<std::string> placeholder_of(const Column& column, const Coding& coding,
                                          const Syntax& syntax) {
  Buffer out;
  const Schema& schema = coding.schema;
  const bool written = schema.kind == Kind::array
                           ? write_placeholder_array(out, column, schema.parts.front(), syntax)
                           : write_placeholder(out, column, schema, syntax);
  return written ? std::optional<std::string>(out.text()) : std::nullopt;
}

Finding partial_updates_warning(std::string_view system, const Table& table) {
  return {.severity = Severity::warning,
          .text = fmt::format(
              "{}: an update of '{}' has `{}` for each large value that it does not change", system,
              printable(table.full_name()), unavailable),
          .hints = {"For whole rows, run: " + table.whole_rows_statement}};
}

}  // namespace sinkd::formats
