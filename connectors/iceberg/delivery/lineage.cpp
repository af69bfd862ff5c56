#include "connectors/iceberg/delivery/lineage.hpp"

#include <set>

namespace sinkd::iceberg {
namespace {

using Link = Memory::Link;

/// Pairs columns with links. Each rule gets only what the ones before it have left over.
class Pairing {
 public:
  Pairing(const std::vector<Column>& columns, const std::vector<Link>& links, const Structure& now)
      : lineages(columns.size()), columns_(columns), links_(links) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Structure::Field* const field = now.find(columns[index].name);
      lineages[index].number = field != nullptr ? field->number : 0;
    }
  }

  void apply(Lineage::Kind kind, const auto& rule) {
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      Lineage& lineage = lineages[index];
      for (auto link = links_.begin(); link != links_.end() && lineage.link == nullptr; ++link) {
        const bool in_place = !link->gone && std::cmp_equal(link - links_.begin(), index);
        if (rule(*link, link->name == columns_[index].name, in_place, lineage.number) &&
            taken_.insert(&*link).second) {
          lineage.kind = kind;
          lineage.link = &*link;
          lineage.number =
              kind == Lineage::Kind::same && link->number != 0 ? link->number : lineage.number;
        }
      }
    }
  }

  std::vector<Lineage> lineages;

 private:
  const std::vector<Column>& columns_;
  const std::vector<Link>& links_;
  std::set<const Link*> taken_;
};

}  // namespace

std::vector<Lineage> trace(const std::vector<Column>& columns, const Structure* structure,
                           const std::vector<Memory::Link>& links) {
  using enum Lineage::Kind;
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

  Pairing pairing(columns, links, now);
  pairing.apply(same, [&](const Link& link, bool same_name, bool /*in_place*/, int number) {
    return same_name && (link.number == number || (!link.gone && (number == 0 || link.number == 0 ||
                                                                  is_renamed_later(link))));
  });
  pairing.apply(same, [](const Link& link, bool /*same_name*/, bool /*in_place*/, int number) {
    return number != 0 && link.number == number;
  });
  pairing.apply(same, [&](const Link& link, bool /*same_name*/, bool in_place, int number) {
    return in_place && number == 0 && is_renamed_later(link);
  });
  pairing.apply(overlaps, [](const Link& /*link*/, bool same_name, bool in_place, int /*number*/) {
    return same_name && in_place;
  });
  pairing.apply(replaces, [](const Link& /*link*/, bool same_name, bool /*in_place*/,
                             int /*number*/) { return same_name; });
  pairing.apply(unsure, [&](const Link& link, bool /*same_name*/, bool in_place, int /*number*/) {
    return in_place && link.number == 0 && structure != nullptr;
  });
  return std::move(pairing.lineages);
}

}  // namespace sinkd::iceberg
