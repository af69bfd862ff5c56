#include "connectors/mysql/source/layout.hpp"

namespace sinkd::mysql {
namespace {

Result<> apply_collation(LoggedColumn& column, Link& link) {
  Declaration& it = column.declaration;
  if (it.kind != Kind::text && it.kind != Kind::enumeration && it.kind != Kind::set) {
    return {};
  }
  const Collation* const collation = link.charsets.collation(column.collation_id);
  if (collation == nullptr) {
    return fail(lasting_error(
        fmt::format("its column '{}' has the collation {}, which the server does not know",
                    printable(it.name), column.collation_id)));
  }
  if (collation->charset == "binary") {
    it.kind = it.kind == Kind::text ? Kind::binary : it.kind;
    return {};
  }
  it.charset = collation->charset;
  it.collation = collation->name;
  it.size /=
      it.extent == Declaration::Extent::large ? 1 : std::max(collation->longest_character, 1);
  static const std::map<std::string, std::string> wide_commas{{"ucs2", {"\0,", 2}},
                                                              {"utf16", {"\0,", 2}},
                                                              {"utf16le", {",\0", 2}},
                                                              {"utf32", {"\0\0\0,", 4}}};
  column.comma = wide_commas.contains(it.charset) ? wide_commas.at(it.charset) : column.comma;
  return {};
}

void refine(Declaration& column, const std::optional<Facts>& now, const TableRecord& record) {
  const std::span<const Declaration> today =
      now ? std::span(now->columns) : std::span<const Declaration>();
  const auto known = std::ranges::find(record.columns, column.name, &ColumnRecord::name);
  if (const auto same = std::ranges::find(today, column.name, &Declaration::name);
      same != today.end()) {
    column.refine(*same);
  } else if (known != record.columns.end() && !known->type.empty()) {
    column.refine(Declaration::parse(known->name, known->type));
  }
}

}  // namespace

Result<Layout> Layout::of(std::string_view table_map, const TableRecord& record, Link& link,
                          Call& call) {
  Result<TableMap> map = TableMap::parse(table_map, link.control.is_mariadb());
  const auto now = map ? Facts::read(link.control, record.name, call) : fail(map.error());
  if (!now) {
    return fail(now.error());
  }
  Facts facts{.name = record.name, .type = "BASE TABLE", .key = map->key};
  for (LoggedColumn& column : map->columns) {
    if (const Result<> applied = apply_collation(column, link); !applied) {
      return fail(applied.error());
    }
    refine(column.declaration, *now, record);
    Declaration& declaration = facts.columns.emplace_back(column.declaration);
    for (std::string& label : declaration.labels) {
      Result<std::string> text =
          link.charsets.label(declaration.charset, label, link.control, call);
      if (!text) {
        return fail(text.error());
      }
      label = std::move(*text);
    }
  }
  Result<Shape> shape = Shape::of(link, facts);
  if (!shape) {
    return fail(shape.error());
  }
  return Layout{.columns = std::move(map->columns), .shape = std::move(*shape)};
}

}  // namespace sinkd::mysql
