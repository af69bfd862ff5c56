// A line of COPY's text format, and the way of its values into the binary one.

#include <algorithm>
#include <array>

#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/destination/binary_copy.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz::copy {
namespace {

using namespace postgres;

constexpr auto binary_types = std::to_array<std::pair<Type, std::string_view>>({
    {Type::json, "jsonb"},
    {Type::boolean, "boolean"},
    {Type::int16, "smallint"},
    {Type::int64, "bigint"},
    {Type::float32, "real"},
    {Type::float64, "double precision"},
    {Type::decimal, "numeric"},
    {Type::uuid, "uuid"},
    {Type::bytes, "bytea"},
    {Type::date, "date"},
    {Type::timestamp, "timestamp with time zone"},
});

void write_as_each_type(const Piece& value) {
  for (const auto& [type, target] : binary_types) {
    std::string bytes;
    into::append_field(bytes, into::binary_form({.type = type}, target), value.view());
  }
}

bool run(std::string_view line) {
  constexpr std::string_view earlier = "an earlier row";
  Batch batch{.bytes = std::string(earlier)};
  if (!decode_copy_line(line, batch)) {
    return false;
  }
  require(batch.bytes.starts_with(earlier), "earlier rows stay as they are");
  require(std::ssize(batch.cells) == std::ranges::count(line, '\t') + 1, "each tab ends a value");
  std::vector<std::string> values;
  std::size_t end = earlier.size();
  for (const Cell cell : batch.cells) {
    if (cell.has_value()) {
      require(cell.offset >= end, "values do not overlap");
      end = cell.offset + cell.size;
      write_as_each_type(Piece(values.emplace_back(batch.text(cell))));
    }
  }
  require(end <= batch.bytes.size(), "values lie within the batch");
  const std::string list = join_fields(values);
  require(is_utf8(list), "a list in the progress is UTF-8");
  require(values.empty() || split_fields(list) == values, "a list reads back as it was written");
  return true;
}

Inputs seeds() {
  return {"1\t\\N\t\ta\\tb\\\\c\\n\\101\\x41\té\n",
          "t\t-32768\t1.5e+20\t-10001.50\tNaN\t\\\\x00ff\t3e11fa47-71ca-11e1-9e33-c80aa9429562\n",
          "2026-09-11\t0044-03-15 BC\t2026-09-11 21:25:14.616+00\t-infinity\n"};
}

const Registration registration({.name = "copy", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::copy
