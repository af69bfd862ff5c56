#include "connectors/formats/readback/csv_form.hpp"

#include <algorithm>

#include "connectors/formats/csv.hpp"
#include "connectors/formats/stand_ins.hpp"
#include "connectors/formats/unicode.hpp"
#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

/// A change of a decimal's scale changes no value.
std::string_view plain_csv_value(const Column& column, std::string_view text) {
  return column.type == Type::decimal && !column.array ? without_trailing_zeros(text) : text;
}

}  // namespace

std::size_t CsvForm::first_record_size(std::string_view text) {
  std::ptrdiff_t quotes = 0;
  for (std::size_t start = 0, end = text.find('\n'); end != std::string_view::npos;
       start = end, end = text.find('\n', end + 1)) {
    quotes += std::ranges::count(text.substr(start, end - start), '"');
    if (quotes % 2 == 0) {
      return end + 1;
    }
  }
  return 0;
}

void CsvForm::write(Buffer& out, std::string_view text, bool may_be_formula) const {
  out.append(escapes_formulas_ && may_be_formula && looks_like_formula(text) ? "'" : "");
  is_utf8(text) ? out.append(text) : out.append(repaired(text));
}

std::span<const Kept> CsvForm::render(const Batch& batch, const Row& row) {
  const auto cells = batch.after(row);
  return rendering_.make(holding.fields.size(), [&](std::size_t field, Buffer& out) {
    if (!cells[field].has_value()) {
      return Kept::null();
    }
    const Column& column = columns()[field];
    write(out, plain_csv_value(column, batch.text(cells[field])), !is_number(column));
    return Rendering::written();
  });
}

void CsvForm::split(std::string_view record) {
  fields_.clear();
  unquoted_.clear();
  unquoted_.reserve(record.size());  // So that no field moves.
  for (bool more = true; more;) {
    const bool is_quoted = record.starts_with('"');
    const std::size_t start = unquoted_.size();
    for (bool is_first = true; record.starts_with('"'); is_first = false) {
      const std::size_t end = std::min(record.find('"', 1), record.size());
      unquoted_ += is_first ? record.substr(1, end - 1) : record.substr(0, end);
      record.remove_prefix(std::min(end + 1, record.size()));
    }
    const std::string_view bare = record.substr(0, record.find(','));
    unquoted_ += bare;
    fields_.push_back(is_quoted || !bare.empty()
                          ? Kept::of(std::string_view(unquoted_).substr(start))
                          : Kept::null());
    more = bare.size() < record.size();
    record.remove_prefix(bare.size() + (more ? 1 : 0));
  }
}

void CsvForm::read_header(std::string_view record) {
  split(record);
  width_ = fields_.size();
  places_.clear();
  for (const Column& column : columns()) {
    Buffer name;
    write(name, column.name, true);
    places_.push_back(std::ranges::find(fields_, name.text(), &Kept::bytes) - fields_.begin());
  }
}

bool CsvForm::read(Register& found, std::size_t index, std::string_view record,
                   const Place& place) {
  split(record);
  if (fields_.size() != width_) {
    return false;
  }
  values_.clear();
  for (const std::size_t at : places_) {
    const Column& column = columns()[values_.size()];
    Kept& value = values_.emplace_back(at < width_ ? fields_[at] : Kept());
    value.bytes = plain_csv_value(column, value.bytes);
    if (has_changes() && value.bytes == unavailable) {
      value.state = Kept::State::unchanged;
    }
  }
  add(found, index, values_, place);
  return true;
}

std::string_view CsvForm::text_in(std::string_view bytes) const {
  return escapes_formulas_ && bytes.starts_with('\'') ? bytes.substr(1) : bytes;
}

}  // namespace sinkd::formats
