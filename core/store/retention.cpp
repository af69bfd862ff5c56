#include "core/store/retention.hpp"

#include <array>

#include "core/store/records.hpp"

namespace sinkd {
namespace {

constexpr std::int64_t rows_a_step = 500;

// Rejections and runs have no index on their time, but their oldest rows come first.
constexpr std::array deletions{
    R"(DELETE FROM sink_status_history WHERE seq IN (
         SELECT seq FROM sink_status_history AS old WHERE occurred_at < ?1
         AND seq < (SELECT max(seq) FROM sink_status_history WHERE sink_id = old.sink_id)
         LIMIT ?2)
       RETURNING seq)",
    R"(DELETE FROM stream_status_history WHERE seq IN (
         SELECT seq FROM stream_status_history AS old WHERE occurred_at < ?1
         AND seq < (SELECT max(seq) FROM stream_status_history WHERE name = old.name)
         LIMIT ?2)
       RETURNING seq)",
    R"(DELETE FROM rejected_records WHERE occurred_at < ?1 AND rowid IN (
         SELECT rowid FROM rejected_records ORDER BY rowid LIMIT ?2)
       RETURNING rowid)"};

constexpr auto deletion_of_runs = R"(
    DELETE FROM stream_runs WHERE last_state_change_at < ?1 AND number IN (
      SELECT number FROM stream_runs AS old
      WHERE number < (SELECT max(number) FROM stream_runs WHERE name = old.name)
      ORDER BY number LIMIT ?2)
    RETURNING number)";

}  // namespace

bool forget_some(Database& database, WallTime time) {
  const SqlRow parameters{time_text(time), rows_a_step};
  const Relation runs = database.run(deletion_of_runs, parameters);
  for (const SqlRow& number : runs.rows) {
    database.run("DELETE FROM stream_run_tables WHERE number = ?", number);
  }
  std::size_t forgotten = runs.rows.size();
  for (const char* deletion : deletions) {
    forgotten += database.run(deletion, parameters).rows.size();
  }
  return forgotten > 0;
}

}  // namespace sinkd
