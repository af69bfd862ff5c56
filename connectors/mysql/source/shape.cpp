#include "connectors/mysql/source/shape.hpp"

#include "connectors/mysql/values/conversion.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::size_t longest_shown_value = 100;

Result<> require_columns(const Facts& facts, const Names& names, std::string_view setting) {
  for (const std::string& name : names) {
    if (std::ranges::count(facts.columns, name, &Declaration::name) == 0) {
      return fail(lasting_error(
          fmt::format("{} has no column '{}', which `{}` names", name_of(facts.name),
                      printable(name), setting),
          {"Its columns are " + printable(joined(facts.columns, ", ", &Declaration::name)) + '.'}));
    }
  }
  return {};
}

/// As places among the table's columns.
Result<std::vector<std::size_t>> key_of_shape(const Shape& shape, const Facts& facts,
                                              const Options& options) {
  Names names = options.choice_for(facts.name).key;
  const bool is_chosen = !names.empty();
  for (const std::size_t place : is_chosen ? std::vector<std::size_t>() : facts.key) {
    names.push_back(facts.columns[place].name);
  }
  std::vector<std::size_t> key;
  for (const std::string& name : names) {
    const auto field = std::ranges::find(shape.fields, name,
                                         [&](std::size_t it) { return shape.columns[it].name; });
    if (field != shape.fields.end()) {
      key.push_back(field - shape.fields.begin());
    } else if (options.is_load && !is_chosen) {
      return std::vector<std::size_t>();
    } else {
      return fail(lasting_error(fmt::format("the column '{}' of the key of {} is left out",
                                            printable(name), name_of(facts.name)),
                                {"Take it along, or choose another `key`."}));
    }
  }
  return key;
}

Order order_of(const Shape& shape, const Facts& facts, bool is_mariadb) {
  if (!facts.key.empty()) {
    return {shape.columns, facts.key, Order::Basis::index, is_mariadb};
  }
  if (!facts.computed() || shape.table->key.empty()) {
    return {shape.columns, shape.fields, Order::Basis::values, is_mariadb};
  }
  std::vector<std::size_t> places;
  std::ranges::transform(shape.table->key, std::back_inserter(places),
                         [&](std::size_t it) { return shape.fields[it]; });
  return {shape.columns, places, Order::Basis::claim, is_mariadb};
}

std::string shown(const Field& value) {
  return value ? printable(value->substr(0, longest_shown_value)) : "NULL";
}

Error bad_value(const Shape& shape, Tuple tuple, std::size_t column, Converted why) {
  const std::size_t place = shape.fields[column];
  const Declaration& declaration = shape.columns[place];
  const std::string where =
      fmt::format("{} has '{}' in the column '{}' of {}", printable(shape.table->full_name()),
                  shown(tuple[place]), printable(declaration.name), shape.row_name(tuple));
  if (why != Converted::zero_date) {
    return lasting_error(
        fmt::format("{}, which is not valid {}", where,
                    declaration.charset.empty() ? declaration.type() : declaration.charset),
        {"Leave the column out with `exclude_columns`, or correct the value and copy the table "
         "again."});
  }
  const bool is_in_key = std::ranges::count(shape.table->key, column) > 0;
  return lasting_error(
      where + ", which is no day of the calendar",
      {is_in_key ? "Correct the value and copy the table again, or choose another `key`."
                 : "To send NULL for such dates, set `zero_dates: \"null\"` in `from`."});
}

std::string change_text(const Names& before, const Names& now) {
  Names changes;
  for (const std::string& column : before) {
    if (!among(now, column)) {
      changes.push_back("-" + column);
    }
  }
  for (const std::string& column : now) {
    if (!among(before, column)) {
      changes.push_back("+" + column);
    }
  }
  return printable(joined(changes));
}

}  // namespace

Result<Shape> Shape::of(Link& link, const Facts& facts) {
  const sql::Choice& choice = link.options.choice_for(facts.name);
  Result<> fine = require_columns(facts, choice.key, "key");
  if (choice.for_one_table) {
    fine = fine ? require_columns(facts, choice.columns, "columns") : fine;
    fine = fine && !facts.from.empty()
               ? require_columns(facts, choice.exclude_columns, "exclude_columns")
               : fine;
  }
  Shape shape{.columns = facts.columns};
  Table table{
      .schema = facts.name.schema,
      .name = facts.name.name,
      .system = "mysql",
      .database = facts.name.schema.empty() ? link.options.server.database : facts.name.schema};
  for (std::size_t place = 0; place < facts.columns.size(); ++place) {
    if (const Declaration& it = facts.columns[place];
        choice.takes(it.name) && !is_hidden(it.name)) {
      shape.fields.push_back(place);
      shape.transcoders.push_back(link.charsets.transcoder(it.charset));
      table.columns.push_back(it.column(link.options.conventions));
    }
  }
  if (fine && table.columns.empty()) {
    fine = fail(lasting_error(fmt::format("every column of {} is left out", name_of(facts.name)),
                              {"Correct `columns`, or list the table in `exclude`."}));
  }
  auto key = fine ? key_of_shape(shape, facts, link.options) : fail(fine.error());
  if (!key) {
    return fail(key.error());
  }
  table.key = std::move(*key);
  for (const std::size_t column : table.key) {
    table.columns[column].nullable =
        !facts.computed() && shape.columns[shape.fields[column]].nullable;
  }
  shape.table = std::make_shared<const Table>(std::move(table));
  shape.order = order_of(shape, facts, link.control.is_mariadb());
  return shape;
}

Result<Shape> Shape::of_record(Link& link, const TableRecord& record, Call& call) {
  const Result<std::optional<Facts>> now = Facts::read(link.control, record.name, call);
  if (!now) {
    return fail(now.error());
  }
  const std::vector<Declaration> today = *now ? (*now)->columns : std::vector<Declaration>();
  Facts facts{.name = record.name, .type = "BASE TABLE"};
  facts.key.resize(record.key.size());
  for (const ColumnRecord& column : record.columns) {
    const auto same = std::ranges::find(today, column.name, &Declaration::name);
    if (const auto part = std::ranges::find(record.key, column.number); part != record.key.end()) {
      facts.key[part - record.key.begin()] = facts.columns.size();
    }
    if (!column.type.empty()) {
      facts.columns.push_back(same != today.end() && same->type() == column.type
                                  ? *same
                                  : Declaration::parse(column.name, column.type));
    }
  }
  return of(link, facts);
}

Result<std::uint32_t> Shape::add_cells(Tuple tuple, Batch& batch, Link& link, Call& call) const {
  const std::size_t first = batch.cells.size();
  for (std::size_t column = 0; column < fields.size(); ++column) {
    const Field& value = tuple[fields[column]];
    const std::size_t start = batch.bytes.size();
    Result<Converted> outcome = Converted::value;
    if (value && transcoders[column] != nullptr) {
      const Result<bool> valid =
          transcoders[column]->append(batch.bytes, *value, link.control, call);
      outcome = valid ? outcome : fail(valid.error());
      outcome = valid == false ? Converted::malformed : outcome;
    } else if (value) {
      outcome = append_converted(batch.bytes, *value, columns[fields[column]],
                                 table->columns[column].type);
    }
    if (!value ||
        (outcome == Converted::zero_date && link.options.conventions.zero_dates_are_null &&
         std::ranges::count(table->key, column) == 0)) {
      batch.cells.push_back(Cell::null());
    } else if (outcome == Converted::value) {
      batch.cells.push_back({.offset = static_cast<std::uint32_t>(start),
                             .size = static_cast<std::uint32_t>(batch.bytes.size() - start)});
    } else {
      batch.cells.resize(first);
      return fail(outcome ? bad_value(*this, tuple, column, *outcome) : outcome.error());
    }
  }
  return static_cast<std::uint32_t>(first);
}

std::string Shape::row_name(Tuple tuple) const {
  const auto pair = [&](std::size_t column) {
    return printable(table->columns[column].name) + '=' + shown(tuple[fields[column]]);
  };
  return "the row " + (table->key.empty() ? "with " + pair(0) : joined(table->key, ", ", pair));
}

Result<> Shape::adopt(TableRecord& record, Link& link) const {
  TableRecord next = record;
  next.columns.clear();
  next.delivered.clear();
  next.key.clear();
  for (const Declaration& column : columns) {
    const auto known = std::ranges::find(record.columns, column.name, &ColumnRecord::name);
    next.columns.push_back(known != record.columns.end()
                               ? *known
                               : ColumnRecord{.name = column.name, .number = ++next.last_number});
    next.columns.back().type = column.type();
    if (known == record.columns.end() && record.has_begun()) {
      next.columns.back().addition = Edit{.kind = Edit::Kind::add_unseen, .column = column.name};
    }
  }
  for (const Column& column : table->columns) {
    next.delivered.push_back(column.name + ' ' + column.native_type);
  }
  for (const std::size_t column : table->key) {
    next.key.push_back(next.columns[fields[column]].number);
  }

  const Options& options = link.options;
  const std::string name = name_of(record.name);
  if (record.has_begun() && next.key != record.key) {
    return fail(lasting_error(
        fmt::format("the key of {} has changed since its first row", name),
        {"To keep the old one, name its columns in `key`.", options.copy_again(record.name)}));
  }
  if (record.cursor.stage == Cursor::Stage::partial && record.cursor.order != order.digest()) {
    return fail(lasting_error(
        fmt::format("{} is partly copied, and the columns that order its rows have changed", name),
        {options.copy_again(record.name)}));
  }
  if (const std::string changes = change_text(record.delivered, next.delivered);
      record.has_begun() && !changes.empty()) {
    const std::string news = fmt::format("the columns of {} have changed: {}", name, changes);
    if (options.stall_on_schema_change) {
      return fail(lasting_error(
          news, {"To go on with the new columns, set `on_schema_change: evolve` and reload.",
                 options.copy_again(record.name)}));
    }
    link.job.log(LogLevel::warning, news + ". Rows that were delivered are not sent again");
  }
  record = std::move(next);
  return {};
}

}  // namespace sinkd::mysql
