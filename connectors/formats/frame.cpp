#include "connectors/formats/frame.hpp"

#include <fmt/core.h>

#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {

Result<Frame> frame_of(Part part, const Schema& schema, const Options& options,
                       const Registrar& registrar) {
  if (options.schemas) {
    return Frame{.opening = R"({"schema":)" + connect_schema(schema) + R"(,"payload":)",
                 .closing = "}"};
  }
  if (options.format != Format::avro) {
    return Frame{};
  }
  const auto id = registrar(part, avro_schema(schema));
  if (!id) {
    return fail(id.error());
  }
  Frame frame{.opening = std::string(1, '\0')};
  for (const int shift : {24, 16, 8, 0}) {
    frame.opening += static_cast<char>(*id >> shift);
  }
  return frame;
}

const Syntax& syntax_of(Part part, const Options& options) {
  if (options.format == Format::avro) {
    return avro_syntax();
  }
  return part == Part::key ? connect_json_syntax() : json_syntax();
}

std::string schema_name(const Options& options, const Table& table, std::string_view last) {
  return underscored(fmt::format("{}.{}.{}", options.name, table.full_name(), last), ".-");
}

}  // namespace sinkd::formats
