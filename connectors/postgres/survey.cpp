#include "connectors/postgres/survey.hpp"

namespace sinkd::postgres {

Result<Survey> Survey::take(Session& session, const Options& options, Call& call) {
  constexpr auto doing = "read the catalog";
  if (const Result<> begun = session.run(doing, "BEGIN ISOLATION LEVEL REPEATABLE READ", call);
      !begun) {
    return fail(begun.error());
  }
  Result<Catalog> catalog = Catalog::read(session, options.selection, call);
  if (!catalog) {
    return fail(catalog.error());
  }
  Result<std::optional<Publication>> publication =
      Publication::read(session, options.publication, call);
  if (!publication) {
    return fail(publication.error());
  }
  if (const Result<> ended = session.run(doing, "COMMIT", call); !ended) {
    return fail(ended.error());
  }
  return Survey{.catalog = std::move(*catalog),
                .publication = std::move(*publication),
                .version = session.version(),
                .user = session.user(),
                .database = session.database()};
}

const TableFacts* Survey::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(catalog.tables, name, {}, &TableFacts::full_name);
  return found == catalog.tables.end() || found->full_name() != name ? nullptr : &*found;
}

bool Survey::has_become_partition(Oid table) const {
  const auto listing = catalog.listings.find(table);
  return listing != catalog.listings.end() && listing->second.parent != 0 &&
         find(listing->second.full_name()) == nullptr;
}

bool Survey::streams(const Attribute& attribute) const {
  const bool stored_too = publication ? publication->generated_columns : version >= 18'0000;
  return for_load || attribute.generated == 0 || (attribute.generated == 's' && stored_too);
}

}  // namespace sinkd::postgres
