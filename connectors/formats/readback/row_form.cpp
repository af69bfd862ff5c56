#include "connectors/formats/readback/row_form.hpp"

#include <algorithm>

#include "connectors/formats/frame.hpp"
#include "connectors/formats/stand_ins.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {

RowForm::RowForm(const Channel& channel, const Channel::Sender& sender, const Parser& parser)
    : index(sender.index), parser_(parser) {
  const Table& table = *sender.table;
  const bool is_text = channel.options.format == Format::text;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (!is_text || table.columns.size() == 1 || std::ranges::count(table.key, column) == 0) {
      add_field(table, column, channel.options, Part::value);
    }
  }
  row_names = parser.spelt(holding.fields);
  for (const std::size_t column : table.key) {
    holding.key.push_back(channel.has_keys ? fields_.size() : column);
    if (channel.has_keys) {
      add_field(table, column, channel.options, Part::key);
    }
  }
  key_names = parser.spelt({holding.fields.begin() + std::ssize(row_names), holding.fields.end()});
  values_.resize(fields_.size());
}

void RowForm::add_field(const Table& table, std::size_t column, const Options& options, Part part) {
  const Syntax& syntax = syntax_of(part, options);
  Field& field = fields_.emplace_back(
      column, options.format == Format::text && (part == Part::value || table.key.size() == 1),
      coding_of(table.columns[column], options, syntax));
  const bool is_string = field.is_text || field.coding.schema.kind == Kind::string;
  const Column& of = table.columns[column];  // For JSON Lines, only its scale shows a decimal.
  field.is_decimal = is_string && !of.array && (of.type == Type::decimal || of.scale);
  if (options.has_changes && options.envelope != Envelope::upsert) {
    field.placeholder = field.is_text ? std::string(unavailable)
                                      : placeholder_of(table.columns[column], field.coding, syntax);
  }
  holding.fields.push_back(table.columns[column].name);
}

std::span<const Kept> RowForm::render(const Batch& batch, const Row& row) {
  const auto cells = batch.after(row);
  return rendering_.make(fields_.size(), [&](std::size_t at, Buffer& out) {
    Field& field = fields_[at];
    if (!cells[field.column].has_value()) {
      return Kept::null();
    }
    const std::string_view text = batch.text(cells[field.column]);
    if (field.is_text) {
      return Kept::of(plain(field, text, field.source_room));
    }
    const std::size_t start = out.size();
    if (field.coding.write(out, text) != Misfit::none) {
      return Kept::unfit();
    }
    const std::string_view written = out.text().substr(start);
    const std::string_view respelt = plain(field, written, field.source_room);
    if (respelt.data() == written.data()) {
      return Rendering::written();
    }
    return Kept::of(field.source_room = std::string(respelt));  // The buffer may move.
  });
}

std::string_view RowForm::plain(const Field& field, std::string_view bytes,
                                std::string& room) const {
  if (field.is_decimal) {
    return without_trailing_zeros(field.is_text ? bytes : parser_.letters(bytes));
  }
  return field.is_text ? bytes : parser_.plain(bytes, room);
}

void RowForm::take(std::size_t at, Kept value) {
  Field& field = fields_[at];
  if (value.state == Kept::State::value) {
    value = value.bytes == field.placeholder
                ? Kept{.state = Kept::State::unchanged}
                : Kept::of(plain(field, value.bytes, field.found_room));
  }
  values_[at] = value;
}

std::string RowForm::show(std::size_t field, std::string_view bytes) const {
  return fields_[field].is_text || fields_[field].is_decimal
             ? std::string(bytes)
             : parser_.show(bytes, fields_[field].coding.schema.kind);
}

void RowForm::take_row(const Members& row) {
  for (std::size_t field = 0; field < row_names.size(); ++field) {
    const Member* const member = fields_[field].is_text && !row.empty()
                                     ? row.data()
                                     : member_named(row, row_names[field], field);
    take(field, member != nullptr ? member->value : Kept());
  }
}

bool RowForm::take_key(const Members& key) {
  for (std::size_t part = 0; part < key_names.size(); ++part) {
    const Member* const member =
        has_text_key() && !key.empty() ? key.data() : member_named(key, key_names[part], part);
    if (member == nullptr) {
      return false;
    }
    take(row_names.size() + part, member->value);
  }
  return true;
}

}  // namespace sinkd::formats
