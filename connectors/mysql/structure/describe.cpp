#include "connectors/mysql/structure/describe.hpp"

#include "connectors/mysql/source/catalog.hpp"
#include "connectors/mysql/structure/standard.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto neighbours_query = R"(
  SELECT 'view', TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = {0} AND TABLE_TYPE = 'VIEW'
  UNION ALL SELECT lower(ROUTINE_TYPE), ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = {0}
  UNION ALL SELECT 'event', EVENT_NAME FROM information_schema.EVENTS WHERE EVENT_SCHEMA = {0})";

/// For a column that the catalog no longer has, or a query's.
Definition::Field bare_field(const std::string& name, const std::string& type) {
  const Kind kind = Declaration::parse(name, type).kind;
  const std::string plain = kind == Kind::enumeration || kind == Kind::set ? "text" : type;
  return {.declaration = Declaration::parse(name, plain), .type = plain};
}

/// The server rounds, pads and reorders a constant as it does any value.
bool is_stored_as_typed(const std::string& text, const Declaration& it) {
  const std::size_t point = text.find('.');
  const int fraction = point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1);
  switch (it.kind) {
    case Kind::text:
      return it.extent != Declaration::Extent::fixed || !text.ends_with(' ');
    case Kind::enumeration:
    case Kind::set:
      return among(it.labels, text) || (text.empty() && it.kind == Kind::set);
    case Kind::year:
      return text == "0" || text.size() == 4;
    case Kind::timestamp:
      return false;  // It was in the time zone of whoever altered the table.
    default:
      return fraction <= it.scale || it.kind == Kind::float32 || it.kind == Kind::float64;
  }
}

/// What the rows got that were there when the column was added.
void note_filling(const Edit& addition, const Conventions& conventions, Definition::Field& field) {
  const Declaration& it = field.declaration;
  const bool is_bare = it.nullable && !field.constant && !field.is_now &&
                       field.expression.empty() && !field.is_generated;
  if (addition.kind == Edit::Kind::add || (addition.kind == Edit::Kind::add_unseen && is_bare)) {
    return;
  }
  if (addition.kind == Edit::Kind::add_constant && it.kind == Kind::bit && it.size == 1 &&
      among({"0", "1"}, addition.value)) {
    field.first_value = addition.value == "1" ? "t" : "f";
  } else if (addition.kind == Edit::Kind::add_constant && is_stored_as_typed(addition.value, it)) {
    field.first_value = standard_value(addition.value, it, conventions);
  }
  field.filled_unseen = !field.first_value;
}

void follow_record(const TableRecord& record, const Conventions& conventions,
                   Definition& definition) {
  std::vector<Definition::Field> fields;
  for (const ColumnRecord& column : record.columns) {
    const Definition::Field* const now = definition.find(column.name);
    if (now != nullptr || !column.type.empty()) {
      Definition::Field& field =
          fields.emplace_back(now != nullptr ? *now : bare_field(column.name, column.type));
      field.declaration.name = column.name;
      field.number = column.number;
      if (column.addition) {
        note_filling(*column.addition, conventions, field);
      }
    }
  }
  definition.fields = std::move(fields);
}

void fit_to(const Table& table, const TableRecord* record, const Options& options,
            Definition& definition) {
  const TableName name{.schema = table.schema, .name = table.name};
  if (record != nullptr && !record->columns.empty()) {
    follow_record(*record, options.conventions, definition);
  } else {
    int number = 0;
    for (Definition::Field& field : definition.fields) {
      field.number = ++number;
    }
  }
  for (const Column& column : table.columns) {
    auto field = std::ranges::find(definition.fields, column.name, &Definition::Field::name);
    if (field == definition.fields.end()) {
      field = definition.fields.insert(field, bare_field(column.name, column.native_type));
    }
    field->declaration.refine(Declaration::parse(column.name, column.native_type));
    field->declaration.nullable = field->declaration.nullable || column.nullable;
    field->type = field->declaration.kind == Kind::json ? "json" : field->type;
  }
  definition.keep_only(
      [&](const std::string& it) { return options.choice_for(name).takes(it) && !is_hidden(it); },
      name_of(name));
}

Result<> leave_neighbours(const std::string& schema, Session& session, Definition& definition,
                          Call& call) {
  Result<Answers> rows =
      session.ask("read the catalog", fmt::format(neighbours_query, literal(schema)), call);
  for (Answer& row : rows.value_or(Answers())) {
    const std::string kind = row.text();
    definition.left_behind.push_back(fmt::format("{} {}.{}", kind, schema, row.text()));
  }
  return rows ? Result<>() : fail(rows.error());
}

}  // namespace

Result<Tables> describe(const Options& options, const Bookmark& bookmark, const Tables& tables,
                        Call& call) {
  Result<Session> session = Session::connect(options.server, call);
  const Result<std::string> instance =
      session ? server_instance(*session, call) : fail(session.error());
  Result<Answer> clock =
      instance ? session->ask_one("read the clock",
                                  "SELECT FLOOR(UNIX_TIMESTAMP(NOW(6)) * 1000000)", call)
               : fail(instance.error());
  if (!clock) {
    return fail(clock.error());
  }
  const auto now_us = clock->number<std::int64_t>();
  Tables described;
  Names schemas;
  for (const TableRef& table : tables) {
    const TableName name{.schema = table->schema, .name = table->name};
    auto now = options.query ? std::nullopt : Definition::read(*session, name, call);
    if (!now) {
      return fail(now.error());
    }
    Definition definition = std::move(*now).value_or(Definition());
    if (!options.query && !among(schemas, name.schema)) {
      schemas.push_back(name.schema);
      if (const Result<> left = leave_neighbours(name.schema, *session, definition, call); !left) {
        return fail(left.error());
      }
    }
    const auto record = bookmark.tables.find(name);
    fit_to(*table, record == bookmark.tables.end() ? nullptr : &record->second, options,
           definition);
    Structure structure = to_standard(definition, *table, options.conventions);
    structure.database_id = *instance;
    structure.unix_microseconds = now_us;
    structure.selects = [selection = options.selection](const TableName& it) {
      return selects(selection, it.schema, it.name);
    };
    structure.native = std::move(definition);
    Table whole = *table;
    whole.structure = std::make_shared<const Structure>(std::move(structure));
    described.push_back(std::make_shared<const Table>(std::move(whole)));
  }
  return described;
}

}  // namespace sinkd::mysql
