#include "connectors/postgres/pgoutput.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>

#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres {
namespace {

/// The server counts from the year 2000.
constexpr std::uint64_t epoch_in_unix_microseconds = 946'684'800'000'000;

template <typename Number>
Number big_endian(Number number) {
  return std::endian::native == std::endian::big ? number : std::byteswap(number);
}

/// Reading past the end gives zeros, and spoils it.
class Wire {
 public:
  explicit Wire(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    expect(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename Number>
  Number number() {
    Number number{};
    if (const std::string_view taken = bytes(sizeof number); intact_) {
      std::memcpy(&number, taken.data(), sizeof number);
    }
    return big_endian(number);
  }
  char letter() { return number<char>(); }
  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    letter();
    return text;
  }

  void expect(bool condition) { intact_ = intact_ && condition; }
  [[nodiscard]] bool intact() const { return intact_; }
  [[nodiscard]] bool finished() const { return intact_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool intact_ = true;
};

Keepalive read_keepalive(Wire& wire) {
  const auto sent = wire.number<Lsn>();
  wire.number<std::int64_t>();
  return {.sent = sent, .wants_reply = wire.letter() != 0};
}

Begin read_begin(Wire& wire) {
  return {.commit = wire.number<Lsn>(),
          .unix_microseconds =
              static_cast<std::int64_t>(wire.number<std::uint64_t>() + epoch_in_unix_microseconds),
          .xid = wire.number<std::uint32_t>()};
}

Commit read_commit(Wire& wire) {
  wire.letter();
  wire.number<Lsn>();
  const Commit commit{.end = wire.number<Lsn>()};
  wire.number<std::int64_t>();
  return commit;
}

Relation read_relation(Wire& wire) {
  Relation relation{.table = wire.number<Oid>()};
  wire.string();
  wire.string();
  relation.full_identity = wire.letter() == 'f';
  for (auto count = wire.number<std::uint16_t>(); count > 0 && wire.intact(); --count) {
    relation.in_identity.push_back((wire.letter() & 1) != 0);
    relation.columns.push_back({.name = std::string(wire.string()),
                                .type = wire.number<Oid>(),
                                .modifier = wire.number<std::int32_t>()});
  }
  return relation;
}

Truncate read_truncate(Wire& wire, Lsn lsn) {
  Truncate truncate{.lsn = lsn};
  auto count = wire.number<std::uint32_t>();
  wire.letter();
  for (; count > 0 && wire.intact(); --count) {
    truncate.tables.push_back(wire.number<Oid>());
  }
  return truncate;
}

void read_tuple(Wire& wire, std::vector<Field>& fields) {
  for (auto count = wire.number<std::uint16_t>(); count > 0 && wire.intact(); --count) {
    const char kind = wire.letter();
    if (kind == 't') {
      fields.push_back(
          {.kind = Field::Kind::text, .text = wire.bytes(wire.number<std::uint32_t>())});
    } else {
      wire.expect(kind == 'n' || kind == 'u');
      fields.push_back({.kind = kind == 'n' ? Field::Kind::null : Field::Kind::unchanged});
    }
  }
}

Change read_change(Wire& wire, Op op, Lsn lsn, std::vector<Field>& before,
                   std::vector<Field>& after) {
  before.clear();
  after.clear();
  const auto table = wire.number<Oid>();
  char tag = wire.letter();
  if (op == Op::remove || (op == Op::update && tag != 'N')) {
    wire.expect(tag == 'K' || tag == 'O');
    read_tuple(wire, before);
    tag = op == Op::update ? wire.letter() : tag;
  }
  if (op != Op::remove) {
    wire.expect(tag == 'N');
    read_tuple(wire, after);
  }
  for (std::size_t column = 0; column < std::min(before.size(), after.size()); ++column) {
    if (after[column].kind == Field::Kind::unchanged && before[column].kind == Field::Kind::text) {
      after[column] = before[column];
    }
  }
  return {.op = op, .table = table, .lsn = lsn, .before = before, .after = after};
}

Message read_data(Wire& wire, std::vector<Field>& before, std::vector<Field>& after) {
  const auto lsn = wire.number<Lsn>();
  wire.number<Lsn>();
  wire.number<std::int64_t>();
  switch (wire.letter()) {
    case 'B':
      return read_begin(wire);
    case 'C':
      return read_commit(wire);
    case 'R':
      return read_relation(wire);
    case 'I':
      return read_change(wire, Op::insert, lsn, before, after);
    case 'U':
      return read_change(wire, Op::update, lsn, before, after);
    case 'D':
      return read_change(wire, Op::remove, lsn, before, after);
    case 'T':
      return read_truncate(wire, lsn);
    case 'Y':
      wire.number<Oid>();
      wire.string();
      wire.string();
      return Aside{};
    case 'O':
      wire.number<Lsn>();
      wire.string();
      return Aside{};
    default:
      wire.expect(false);
      return Aside{};
  }
}

}  // namespace

Result<Message> Decoder::decode(std::string_view bytes) {
  Wire wire(bytes);
  const char kind = wire.letter();
  wire.expect(kind == 'w' || kind == 'k');
  Message message = kind == 'w' ? read_data(wire, before_, after_) : read_keepalive(wire);
  if (!wire.finished()) {
    return fail(passing_error(
        fmt::format("a replication message of {} bytes is cut short or malformed", bytes.size()),
        {"Check whatever lies between sinkd and the server, such as a proxy."}));
  }
  return message;
}

std::string status_message(Lsn received, Lsn durable, bool wants_reply, WallTime now) {
  const auto unix_microseconds = static_cast<std::uint64_t>(now.time_since_epoch().count()) * 1000;
  std::string message = "r";
  for (const std::uint64_t number :
       {received, durable, durable, unix_microseconds - epoch_in_unix_microseconds}) {
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(big_endian(number));
    message.append(bytes.data(), bytes.size());
  }
  return message + (wants_reply ? '\1' : '\0');
}

}  // namespace sinkd::postgres
