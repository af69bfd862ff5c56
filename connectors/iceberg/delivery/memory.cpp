#include "connectors/iceberg/delivery/memory.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>

#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

std::string key_for(const std::string& source) {
  return table_prefix(source) + "iceberg";
}

Memory read_memory(const json::value& it) {
  Memory memory{.table = value_to<std::string>(it.at("table")),
                .uuid = value_to<std::string>(it.at("uuid")),
                .had_rows = it.at("had_rows").as_bool(),
                .storage = value_to<std::string>(it.at("storage"))};
  for (const json::value& link : it.at("links").as_array()) {
    memory.links.push_back({.name = value_to<std::string>(link.at(0)),
                            .number = link.at(1).to_number<int>(),
                            .field_id = link.at(2).to_number<int>(),
                            .gone = link.at(3).as_bool()});
  }
  return memory;
}

}  // namespace

Result<std::optional<Memory>> Memory::recall(const Progress& defined, const std::string& source) {
  const auto found = defined.find(key_for(source));
  if (found == defined.end()) {
    return std::nullopt;
  }
  try {
    return read_memory(json::parse(found->second));
  } catch (const std::exception&) {
    return fail(lasting_error(fmt::format("the progress of '{}' is damaged", printable(source)),
                              {"Reset the job."}));
  }
}

void Memory::note(const std::string& source, const Progress& defined, Delta& delta) const {
  json::array entries;
  for (const Link& link : links) {
    entries.push_back(json::array{link.name, link.number, link.field_id, link.gone});
  }
  const std::string text = serialize(json::object{{"table", table},
                                                  {"uuid", uuid},
                                                  {"had_rows", had_rows},
                                                  {"storage", storage},
                                                  {"links", std::move(entries)}});
  if (const auto known = defined.find(key_for(source));
      known == defined.end() || known->second != text) {
    delta[key_for(source)] = text;
  }
}

}  // namespace sinkd::iceberg
