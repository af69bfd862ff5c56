// The messages of a replication stream, one a piece.

#include "connectors/postgres/pgoutput.hpp"

#include <algorithm>

#include "tests/fuzz/target.hpp"
#include "tests/unit/postgres/messages.hpp"

namespace sinkd::fuzz::pgoutput {
namespace {

using namespace postgres;

bool decodes(Decoder& decoder, std::string_view bytes) {
  const Result<Message> message = decoder.decode(bytes);
  if (!message) {
    return false;
  }
  if (const auto* const change = std::get_if<Change>(&*message)) {
    for (const Tuple row : {change->before, change->after}) {
      require(row.size() < bytes.size(), "nothing is left of an earlier message");
      for (const Field& field : row) {
        require(bytes.contains(field.text), "values lie within their message");
      }
    }
  } else if (const auto* const table = std::get_if<Relation>(&*message)) {
    require(table->columns.size() == table->in_identity.size(), "each column has its flag");
  }
  require(!decoder.decode(Piece(bytes.substr(0, bytes.size() - 1)).view()) &&
              !decoder.decode(std::string(bytes) + '\0'),
          "a message of the wrong length is refused");
  return true;
}

bool run(std::string_view input) {
  Decoder decoder;
  return std::ranges::all_of(pieces_in(input),
                             [&](const Piece& it) { return decodes(decoder, it.view()); });
}

Inputs seeds() {
  std::mt19937 random(1);
  Inputs messages = one_of_each(random);
  messages.push_back(input_of(messages));
  return messages;
}

const Registration registration({.name = "pgoutput", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::pgoutput
