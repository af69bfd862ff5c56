#include "connectors/postgres/destination/applier.hpp"

#include <utility>

#include "connectors/postgres/destination/sql.hpp"
#include "connectors/postgres/destination/wire.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres::into {
namespace {

using Lane = Route::Lane;

/// The server starts on the first rows while the rest are encoded.
constexpr std::size_t first_chunk_bytes = 16 << 10;
constexpr std::size_t chunk_bytes = 64 << 10;

char letter_of(Op op) {
  return std::string_view("rcudt").at(std::to_underlying(op));
}

/// Equal text means equal values, and the other way round.
bool is_plain(const TargetColumn& column) {
  static const Names types{"smallint",
                           "integer",
                           "bigint",
                           "uuid",
                           "date",
                           "text",
                           "timestamp with time zone",
                           "timestamp without time zone"};
  return among(types, column.type) || column.base_type == "character varying";
}

}  // namespace

Result<> Applier::apply(const Effect& effect, bool cascades) {
  Result<> applied = remove(effect.removed);
  if (applied && cascades && route_.way == Way::counted && !effect.removed.empty() &&
      !effect.added.empty() && session_.rows_changed() == 0) {
    applied = remove({effect.added.front().cells});
  }
  applied = applied ? update(effect.updated) : applied;
  if (applied && !effect.replaced.empty()) {
    applied = upsert(effect.replaced, lanes_where([](const Lane&) { return true; }));
  }
  return applied ? copy(effect.added) : applied;
}

/// Bad data, a broken constraint, a value too big for an index, or a trigger's own exception.
bool Applier::blames_a_row() const {
  const auto starts = {"22", "23", "44", "54000", "54001", "P0001"};
  return refused_ || std::ranges::any_of(starts, [&](const char* start) {
           return session_.sqlstate().starts_with(start);
         });
}

Result<> Applier::remove(const std::vector<Cells>& rows) {
  if (rows.empty()) {
    return {};
  }
  const bool keyed = route_.way == Way::keyed;
  const Lanes lanes = lanes_where([&](const Lane& it) { return it.in_key || !keyed; });
  const auto can_be_looked_up = [&](const Lane& it) {
    return is_plain(it.column) &&
           std::ranges::all_of(rows, [&](Cells row) { return row[it.cell].has_value(); });
  };
  Names arrays;
  add_arrays(arrays, rows, std::identity(), lanes);
  const Result<std::size_t> removed =
      execute(keyed ? delete_by_key(route_, lanes)
                    : delete_equal_rows(route_, lanes, lanes_where(can_be_looked_up)),
              arrays);
  return removed ? Result<>() : fail(removed.error());
}

Result<> Applier::update(const Updates& updates) {
  std::map<std::string, Updates> alike;
  std::string kind;
  for (const Update& update : updates) {
    kind = update.before.empty() ? "stays" : "moves";
    for (const Cell cell : update.after) {
      kind += cell == Cell::absent() ? '-' : '+';
    }
    alike[kind].push_back(update);
  }
  Result<> applied;
  for (auto group = alike.begin(); applied && group != alike.end(); ++group) {
    const Cells example = group->second.front().after;
    applied = upsert(group->second, lanes_where([&](const Lane& it) {
                       return it.in_key || example[it.cell] != Cell::absent();
                     }));
  }
  return applied;
}

/// A row may be missing, as when the job began with no snapshot. One whose key changes may have
/// been moved already, by a foreign key's cascade.
Result<> Applier::upsert(const Updates& updates, const Lanes& lanes) {
  const Lanes key = lanes_where([](const Lane& it) { return it.in_key; });
  for (const Lane* lane : key) {
    if (!std::ranges::all_of(updates, [&](auto& it) { return it.after[lane->cell].has_value(); })) {
      return refuse(fmt::format("its key's column {} is NULL", lane->column.name),
                    "Choose a `key` whose columns are never NULL.");
    }
  }
  const bool moves = !updates.front().before.empty();
  Result<std::size_t> found = overwrite(updates, lanes, moves ? key : Lanes());
  if (found && moves && *found < updates.size()) {
    found = overwrite(updates, lanes, {});
  }
  const bool is_whole = lanes.size() == route_.lanes.size();
  if (!found || (*found >= updates.size() && (route_.unique || !is_whole))) {
    return found ? Result<>() : fail(found.error());
  }
  if (!is_whole) {
    const bool changes_nothing = lanes.size() == key.size() && !moves;
    return changes_nothing ? Result<>()
                           : refuse("the row is not there, and its update leaves out a large value",
                                    whole_rows_hint());
  }
  Names arrays;
  add_arrays(arrays, updates, &Update::after, lanes);
  found = execute(insert_missing(route_, lanes), arrays);
  return found ? Result<>() : fail(found.error());
}

Result<std::size_t> Applier::overwrite(const Updates& updates, const Lanes& lanes,
                                       const Lanes& old_key) {
  Names arrays;
  add_arrays(arrays, updates, &Update::after, lanes);
  add_arrays(arrays, updates, &Update::before, old_key);
  Result<std::size_t> updated = execute(update_by_key(route_, lanes, old_key), arrays);
  if (!updated || *updated >= updates.size()) {
    return updated;
  }
  const Result<std::size_t> renumbered = execute(renumber_by_key(route_, lanes, old_key), arrays);
  return renumbered ? *updated + *renumbered : renumbered;
}

/// In binary form for as long as the values have one.
Result<> Applier::copy(const std::vector<Addition>& rows) {
  const Lanes lanes = lanes_where([](const Lane& it) { return !it.column.generated; });
  std::span<const Addition> left = rows;
  const Result<bool> in_binary = suits_binary(rows.size(), lanes);
  Result<> sent = in_binary ? Result<>() : fail(in_binary.error());
  if (in_binary == true) {
    sent = send_copy(copy_statement(route_, lanes) + " (FORMAT binary)",
                     std::string(binary_copy_header), [&](std::string& out) {
                       const bool is_added =
                           !left.empty() && encode_binary(left.front(), lanes, out);
                       left = left.subspan(is_added ? 1 : 0);
                       out += is_added ? "" : binary_copy_trailer;
                       return Result<bool>(is_added);
                     });
  }
  if (!sent || left.empty()) {
    return sent;
  }
  return send_copy(copy_statement(route_, lanes), "", [&](std::string& out) -> Result<bool> {
    const Result<> added = encode(left.front(), lanes, out);
    left = left.subspan(1);
    return added ? Result<bool>(!left.empty()) : fail(added.error());
  });
}

/// The server would take the bytes for those of whatever type a column has by now.
Result<bool> Applier::suits_binary(std::size_t rows, const Lanes& lanes) {
  constexpr std::size_t fewest_rows_worth_asking = 100;
  if (rows < fewest_rows_worth_asking || lanes.empty() ||
      !std::ranges::all_of(lanes, &Lane::binary)) {
    return false;
  }
  Result<Answers> same =
      session_.ask(doing(), std::exchange(preamble_, {}) + hold_types(route_, lanes), call_);
  return same ? Result<bool>(same->at(0).flag()) : fail(same.error());
}

/// `add_row` returns whether to go on.
Result<> Applier::send_copy(const std::string& statement, std::string chunk,
                            const std::function<Result<bool>(std::string&)>& add_row) {
  Result<> sent = session_.run(doing(), std::exchange(preamble_, {}) + statement, call_);
  if (!sent) {
    return sent;
  }
  std::size_t limit = first_chunk_bytes;
  for (Result<bool> more = true; sent && more == true;) {
    more = add_row(chunk);
    if (!more) {
      sent = fail(more.error());
    } else if (chunk.size() >= limit || !*more) {
      sent = session_.put(chunk, call_);
      chunk.clear();
      limit = chunk_bytes;
    }
  }
  if (!sent && !refused_ && call_.over()) {
    return sent;
  }
  const Result<> ended = session_.end_copy(call_);
  return ended ? sent : ended;
}

/// False, and nothing is added, if a value has no binary form.
bool Applier::encode_binary(const Addition& row, const Lanes& lanes, std::string& out) const {
  const std::size_t start = out.size();
  append_field_count(out, lanes.size());
  for (const Lane* lane : lanes) {
    const Cell cell = row.cells[lane->cell];
    if (cell == Cell::null()) {
      append_null_field(out);
    } else if (!cell.has_value() || !append_field(out, lane->binary, batch_.text(cell))) {
      out.resize(start);
      return false;
    }
  }
  return true;
}

Result<> Applier::encode(const Addition& row, const Lanes& lanes, std::string& out) {
  for (const Lane* lane : lanes) {
    const Cell cell = row.cells[lane->cell];
    std::optional<std::string_view> text = value(*lane, cell);
    if (cell == Cell::absent() && route_.marks_operations && row.op != Op::remove) {
      if (!lane->stand_in) {
        return refuse(fmt::format("the update leaves out the value of {}", lane->column.name),
                      whole_rows_hint());
      }
      text = lane->stand_in;
    }
    if (text) {
      append_copy_value(out, route_.repairs_text ? storable(*text, repaired_) : *text);
    } else {
      out += "\\N";
    }
    out += '\t';
  }
  if (route_.marks_operations) {
    out += letter_of(row.op);
  } else if (!lanes.empty()) {
    out.pop_back();
  }
  out += '\n';
  return {};
}

Result<std::size_t> Applier::execute(const std::string& statement, const Names& arrays) {
  if (statement.empty()) {
    return 0;
  }
  const Result<> ready =
      preamble_.empty() ? Result<>() : session_.run(doing(), std::exchange(preamble_, {}), call_);
  const Result<Answers> done =
      ready ? session_.ask(doing(), statement, arrays, call_) : fail(ready.error());
  call_.moved("writing");
  return done ? Result<std::size_t>(session_.rows_changed()) : fail(done.error());
}

template <typename Rows, typename Pick>
void Applier::add_arrays(Names& arrays, const Rows& rows, Pick cells_of, const Lanes& lanes) const {
  for (const Lane* lane : lanes) {
    TextArray array(rows.size());
    for (const auto& row : rows) {
      array.add(value(*lane, std::invoke(cells_of, row)[lane->cell]));
    }
    arrays.push_back(array.take());
  }
}

/// An insert lacks a value only if the source no longer had the row, whose removal is on its way.
std::optional<std::string_view> Applier::value(const Lane& lane, Cell cell) const {
  if (cell.has_value()) {
    return batch_.text(cell);
  }
  if (cell == Cell::absent() && lane.column.not_null && route_.way == Way::keyed) {
    return lane.stand_in;
  }
  return std::nullopt;
}

Lanes Applier::lanes_where(const std::function<bool(const Lane&)>& test) const {
  Lanes lanes;
  for (const Lane& lane : route_.lanes) {
    if (test(lane)) {
      lanes.push_back(&lane);
    }
  }
  return lanes;
}

std::unexpected<Error> Applier::refuse(std::string cause, std::string hint) {
  refused_ = true;
  return fail(lasting_error(fmt::format("cannot {}: {}", doing(), cause), {std::move(hint)}));
}

std::string Applier::whole_rows_hint() const {
  return fmt::format("So that later updates are whole, give {} REPLICA IDENTITY FULL.",
                     route_.table->full_name());
}

}  // namespace sinkd::postgres::into
