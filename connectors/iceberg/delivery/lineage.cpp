#include "connectors/iceberg/delivery/lineage.hpp"

#include <set>

namespace sinkd::iceberg {

std::vector<Lineage> trace(const std::vector<Column>& columns, const Structure* structure,
                           const std::vector<Memory::Link>& links) {
  using enum Lineage::Kind;
  using Link = Memory::Link;
  static const Structure unknown;
  const Structure& now = structure != nullptr ? *structure : unknown;
  const auto name_now = [&](const Link& link) -> const std::string* {
    const auto found = std::ranges::find(now.fields, link.number, &Structure::Field::number);
    return link.number == 0 || found == now.fields.end() ? nullptr : &found->name;
  };
  const auto is_renamed_later = [&](const Link& link) {
    const std::string* const name = name_now(link);
    return name != nullptr && std::ranges::count(columns, *name, &Column::name) == 0;
  };

  std::vector<Lineage> lineages(columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Structure::Field* const field = now.find(columns[index].name);
    lineages[index].number = field != nullptr ? field->number : 0;
  }
  // Each rule pairs only what the ones before it have left over.
  std::set<const Link*> taken;
  const auto pair_up = [&](Lineage::Kind kind, const auto& rule) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      Lineage& lineage = lineages[index];
      for (auto link = links.begin(); link != links.end() && lineage.link == nullptr; ++link) {
        const bool in_place = !link->gone && std::cmp_equal(link - links.begin(), index);
        if (rule(*link, link->name == columns[index].name, in_place, lineage.number) &&
            taken.insert(&*link).second) {
          lineage.kind = kind;
          lineage.link = &*link;
          lineage.number = kind == same && link->number != 0 ? link->number : lineage.number;
        }
      }
    }
  };
  pair_up(same, [&](const Link& link, bool same_name, bool /*in_place*/, int number) {
    return same_name && (link.number == number || (!link.gone && (number == 0 || link.number == 0 ||
                                                                  is_renamed_later(link))));
  });
  pair_up(same, [](const Link& link, bool /*same_name*/, bool /*in_place*/, int number) {
    return number != 0 && link.number == number;
  });
  pair_up(same, [&](const Link& link, bool /*same_name*/, bool in_place, int number) {
    return in_place && number == 0 && is_renamed_later(link);
  });
  pair_up(overlaps, [](const Link& /*link*/, bool same_name, bool in_place, int /*number*/) {
    return same_name && in_place;
  });
  pair_up(replaces, [](const Link& /*link*/, bool same_name, bool /*in_place*/, int /*number*/) {
    return same_name;
  });
  pair_up(unsure, [&](const Link& link, bool /*same_name*/, bool in_place, int /*number*/) {
    return in_place && link.number == 0 && structure != nullptr;
  });
  return lineages;
}

}  // namespace sinkd::iceberg
