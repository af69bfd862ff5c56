#include "connectors/formats/encoder.hpp"

#include <algorithm>
#include <utility>

#include "connectors/formats/debezium.hpp"
#include "connectors/formats/lines.hpp"
#include "connectors/formats/plain_rows.hpp"

namespace sinkd::formats {

std::size_t Encoder::encode(const Batch& batch, std::span<const Row> rows, std::size_t enough_bytes,
                            Records& records) {
  begin_run();
  std::size_t done = 0;
  for (; done < rows.size() && records.bytes.size() < enough_bytes; ++done) {
    const auto index = static_cast<std::size_t>(&rows[done] - batch.rows.data());
    const std::size_t earlier = records.list.size();
    if (auto refusal = encode_row(batch, rows[done], records)) {
      refusal->row = index;
      records.refusals.push_back(std::move(*refusal));
      records.list.resize(earlier);
    }
    for (Record& record : std::span(records.list).subspan(earlier)) {
      record.row = index;
    }
  }
  return done;
}

std::span<const Row> first_run(std::span<const Row> rows, std::size_t most) {
  rows = rows.first(std::min(rows.size(), most));
  return {rows.begin(), std::ranges::find_if(
                            rows, [&](const Row& row) { return row.table != rows.front().table; })};
}

Result<std::unique_ptr<Encoder>> make_encoder(const Options& options, const Table& table,
                                              const Registrar& registrar) {
  if (holds_lines(table)) {
    return make_line_encoder(options, table, registrar);
  }
  return options.envelope == Envelope::debezium ? make_debezium_encoder(options, table, registrar)
                                                : make_plain_encoder(options, table, registrar);
}

}  // namespace sinkd::formats
