#include "connectors/formats/readback/form.hpp"

#include <algorithm>

#include "connectors/formats/changes.hpp"
#include "connectors/formats/times.hpp"

namespace sinkd::formats {
namespace {

constexpr std::size_t columns_of_every_line = 5;

}  // namespace

std::vector<Holding> FormAudit::holdings() const {
  std::vector<Holding> all(forms_.size());
  std::ranges::transform(forms_, all.begin(), &TableForm::holding);
  return all;
}

bool add_change(Register& found, std::size_t table, const Holding& holding, Held record,
                std::string_view letter) {
  using enum Held::Act;
  const std::size_t known = std::string_view("rcudt").find(letter);
  if (letter.size() != 1 || known == std::string_view::npos) {
    return false;
  }
  record.act = std::array{add, add, put, remove, truncate}.at(known);
  if (record.act == put && holding.key.empty()) {
    found.may_exceed(table,
                     "the table has no key, so an update does not say which row it replaces");
  }
  found.add(table, record);
  return true;
}

FlatForm::FlatForm(TableRef table, bool has_changes, std::string_view node)
    : table_(std::move(table)), has_changes_(has_changes), node_(node), columns_(table_->columns) {
  if (holds_lines(*table_)) {
    holding = holding_of_lines();
    columns_.resize(columns_of_every_line);
    return;
  }
  std::ranges::transform(columns_, std::back_inserter(holding.fields), &Column::name);
  holding.key = table_->key;
  if (has_changes) {
    columns_.push_back({.name = op_field});
  }
}

void FlatForm::add(Register& found, std::size_t index, std::span<const Kept> values,
                   const Place& place) const {
  const std::span<const Kept> rest = values.subspan(holding.fields.size());
  const auto has = [&](std::size_t at) { return rest[at].state == Kept::State::value; };
  Held record{.values = values.first(holding.fields.size()),
              .order = place.order,
              .moment = place.order,
              .written_at = place.written_at};
  if (has_changes_) {
    // A row with no operation is in the table all the same.
    if (!has(0) || !add_change(found, index, holding, record, text_in(rest[0].bytes))) {
      found.add(index, record);
    }
    return;
  }
  if (holds_lines(*table_)) {
    if (has(0) && text_in(rest[0].bytes) != node_) {
      found.pass_over(index, of_other_hosts);
      return;
    }
    record.stamp = has(1) ? stamp_of(rest[1].bytes) : 0;
    if (place.order == 0) {
      const auto read_at = has(1) ? microseconds_in(rest[1].bytes) : std::nullopt;
      record.order = read_at ? std::max<std::int64_t>(*read_at, 0) : ~0ULL >> 1;
      record.written_at = WallTime(Duration(read_at.value_or(0) / 1000));
    }
  }
  found.add(index, record);
}

std::optional<std::int64_t> FlatForm::microseconds_in(std::string_view bytes) const {
  return microseconds_since_1970(bytes.substr(0, bytes.rfind("+00")));
}

}  // namespace sinkd::formats
