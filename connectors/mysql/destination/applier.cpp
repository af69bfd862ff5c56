#include "connectors/mysql/destination/applier.hpp"

#include <utility>

#include "connectors/formats/stand_ins.hpp"
#include "connectors/formats/unicode.hpp"
#include "connectors/mysql/destination/literals.hpp"
#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {
namespace {

using sql::Cells;
using sql::Way;

constexpr std::size_t usual_statement_bytes = 512 << 10;
/// With many more, the server gives up on the index.
constexpr std::size_t most_keys_a_delete = 500;

/// Too long, out of range, malformed, a duplicate, a failed check, a trigger's objection.
bool is_about_a_row(unsigned number) {
  constexpr std::array numbers{1048, 1062, 1118, 1264, 1265, 1267, 1292, 1300, 1364, 1366,
                               1367, 1406, 1416, 1525, 1526, 1586, 1644, 1690, 3140, 3141,
                               3157, 3643, 3819, 3854, 3988, 4025, 4078, 6138};
  return std::ranges::count(numbers, number) > 0;
}

/// That something is deprecated, or unsafe for a binlog of statements.
bool is_about_the_statement(std::uint64_t number) {
  return number == 1287 || number == 1592 || number == 1681;
}

bool has_gaps(Cells row) {
  return std::ranges::count(row, Cell::absent()) > 0;
}

}  // namespace

Route Route::of(const Target& target, const Settings& settings, const Abilities& abilities) {
  const Table& table = *target.table;
  const Definition& standing = *target.standing;
  Route route{.table = target.table,
              .name = target.name,
              .created_at = standing.created_at,
              .way = settings.way_of(table),
              .exact_collation = abilities.exact_collation(),
              .marks_operations = settings.marks_operations(),
              .repairs_text = settings.from_files,
              .copies_replace = settings.if_not_empty == IfNotEmpty::upsert};
  Names key;
  for (std::size_t cell = 0; cell < table.columns.size(); ++cell) {
    const Definition::Field* const column = standing.find(table.columns[cell].name);
    if (column != nullptr && !column->is_generated) {
      const bool identifies = route.way == Way::counted || std::ranges::count(table.key, cell) > 0;
      route.lanes.push_back({.cell = cell,
                             .from = &table.columns[cell],
                             .to = column->declaration,
                             .sql = identifier(column->name()),
                             .identifies = identifies});
      key.insert(key.end(), identifies ? 1 : 0, column->name());
    }
  }
  route.is_unique = std::ranges::any_of(standing.indexes, [&](const Definition::Index& it) {
    return it.is_unique &&
           std::ranges::is_permutation(it.parts, key, {}, &Definition::Index::Part::column);
  });
  route.updates_in_place =
      !standing.triggers.empty() ||
      std::cmp_greater(std::ranges::count(standing.fields, false, &Definition::Field::is_generated),
                       route.lanes.size());
  return route;
}

sql::Fold Route::fold(const Batch& batch, bool careful) const {
  sql::Fold::Rules rules{
      .way = way, .copies_replace = copies_replace, .careful = careful || !is_unique};
  for (const Lane& lane : lanes) {
    if (lane.identifies) {
      rules.identity.push_back(lane.cell);
    }
  }
  return {batch, *table, std::move(rules)};
}

/// Not ON DUPLICATE KEY UPDATE or REPLACE, which would act on any unique index, and so on other
/// rows.
Result<> Applier::apply(const sql::Effect& effect) {
  std::vector<Cells> replaced;
  std::vector<sql::Addition> added;
  Result<> done = remove(effect.removed);
  for (const auto* const changes : {&effect.updated, &effect.replaced}) {
    for (auto change = changes->begin(); done && change != changes->end(); ++change) {
      const bool is_plain =
          change->before.empty() && !has_gaps(change->after) && !route_.updates_in_place;
      const Result<bool> found = is_plain ? false : update(*change);
      if (is_plain) {
        replaced.push_back(change->after);
      }
      if (found == false) {
        added.push_back({.cells = change->after});
      }
      done = found ? done : fail(found.error());
    }
  }
  done = done ? remove(replaced) : done;
  done = done ? insert(added) : done;
  return done ? insert(effect.added) : done;
}

/// TRUNCATE would commit.
Result<> Applier::empty_the_table() {
  sql_ = "DELETE FROM " + identifier(route_.name);
  return run();
}

Result<> Applier::remove(const std::vector<Cells>& rows) {
  const std::size_t most = route_.way == Way::counted ? 1 : most_keys_a_delete;
  Result<> done;
  for (std::size_t next = 0; done && next < rows.size();) {
    sql_ = fmt::format("DELETE FROM {} WHERE ", identifier(route_.name));
    for (std::size_t count = 0;
         next < rows.size() && count < most && sql_.size() < usual_statement_bytes; ++count) {
      sql_ += count == 0 ? "" : " OR ";
      append_match(rows[next++]);
    }
    sql_ += route_.way == Way::counted ? " LIMIT 1" : "";
    done = run();
  }
  return done;
}

/// Whether the row is there.
Result<bool> Applier::update(const sql::Update& change) {
  sql_ = fmt::format("UPDATE {} SET ", identifier(route_.name));
  const std::size_t start = sql_.size();
  for (const Route::Lane& lane : route_.lanes) {
    if (change.after[lane.cell] != Cell::absent()) {
      (sql_ += sql_.size() == start ? "" : ", ") += lane.sql + " = ";
      append_cell(lane, change.after);
    }
  }
  sql_ += " WHERE ";
  append_match(change.before.empty() ? change.after : change.before);
  const Result<> done = run();
  return done ? Result<bool>(matched_ > 0) : fail(done.error());
}

Result<> Applier::insert(const std::vector<sql::Addition>& rows) {
  constexpr std::string_view letters = "rcudt";
  const std::string head = fmt::format("INSERT INTO {} ({}{}) VALUES ", identifier(route_.name),
                                       joined(route_.lanes, ", ", &Route::Lane::sql),
                                       route_.marks_operations ? ", _op" : "");
  Result<> done;
  for (std::size_t next = 0; done && next < rows.size();) {
    for (sql_ = head; next < rows.size() && sql_.size() < usual_statement_bytes; ++next) {
      sql_ += sql_.size() == head.size() ? "(" : ",(";
      const bool is_whole =
          rows[next].op != Op::remove && !route_.table->whole_rows_statement.empty();
      for (const Route::Lane& lane : route_.lanes) {
        if (is_whole && rows[next].cells[lane.cell] == Cell::absent()) {
          append_stand_in(lane);
        } else {
          append_cell(lane, rows[next].cells);
        }
        sql_ += ',';
      }
      sql_.pop_back();
      sql_ += route_.marks_operations
                  ? fmt::format(",'{}')", letters.at(std::to_underlying(rows[next].op)))
                  : ")";
    }
    done = run();
  }
  return done;
}

/// For a large value that the source has left out of an update.
void Applier::append_stand_in(const Route::Lane& lane) {
  if (route_.way == Way::appended && (lane.to.kind == Kind::text || lane.to.kind == Kind::binary)) {
    append_literal(sql_, lane.from->type == Type::json ? fmt::format("\"{}\"", formats::unavailable)
                                                       : std::string(formats::unavailable));
  } else {
    objection_ = fmt::format(
        "the source has left out its unchanged value for {}, and the target does not have that",
        printable(lane.to.name));
  }
}

void Applier::append_cell(const Route::Lane& lane, Cells row) {
  const Cell cell = row[lane.cell];
  if (!cell.has_value()) {
    sql_ += "NULL";
    return;
  }
  const std::string_view text = batch_.text(cell);
  const bool fits = route_.repairs_text && !formats::is_utf8(text)
                        ? append_value(sql_, formats::repaired(text), *lane.from, lane.to)
                        : append_value(sql_, text, *lane.from, lane.to);
  if (!fits) {
    objection_ =
        fmt::format("the column {} is {}, and cannot hold {} exactly", printable(lane.to.name),
                    lane.to.type(), printable(text.substr(0, 100)));
  }
}

/// The column's own collation finds the row by its index, and may take another text for this one.
void Applier::append_match(Cells row) {
  const std::size_t start = sql_.size();
  for (const Route::Lane& lane : route_.lanes) {
    if (!lane.identifies) {
      continue;
    }
    const bool is_json = lane.to.kind == Kind::json;
    (sql_ += sql_.size() == start ? "" : " AND ") += lane.sql;
    sql_ += is_json ? " <=> CAST(" : " <=> ";
    append_cell(lane, row);
    sql_ += is_json ? " AS JSON)" : "";
    if (lane.to.kind == Kind::text && lane.to.collation != route_.exact_collation) {
      sql_ += fmt::format(" AND CONVERT({} USING utf8mb4) COLLATE {} <=> ", lane.sql,
                          route_.exact_collation);
      append_cell(lane, row);
    }
  }
}

Result<> Applier::run() {
  if (!objection_.empty()) {
    return refuse(objection_);
  }
  if (sql_.size() >= largest_statement_) {
    return refuse(fmt::format("it takes {} as SQL, and max_allowed_packet is {}",
                              size_text(sql_.size()), size_text(largest_statement_)));
  }
  const std::string doing = "write to " + name_of(route_.name);
  Result<> done = session_.run(doing, std::move(sql_), call_);
  matched_ = session_.rows_matched();
  call_.moved("writing rows");
  if (!done || session_.warnings() == 0) {
    return !done && is_about_a_row(session_.error_number()) ? refuse(session_.error_text()) : done;
  }
  Result<Answers> warnings = session_.ask(doing, "SHOW WARNINGS", call_);
  for (Answer& row : warnings.value_or(Answers())) {
    if (row.text(); !is_about_the_statement(row.number())) {
      return refuse(printable(row.text()));
    }
  }
  return warnings ? done : fail(warnings.error());
}

Result<> Applier::refuse(std::string why) {
  objection_ = std::move(why);
  return fail(lasting_error(objection_));
}

}  // namespace sinkd::mysql
