#include "connectors/mysql/binlog/gtid.hpp"

#include <bit>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "connectors/formats/binary.hpp"
#include "connectors/mysql/binlog/bytes.hpp"
#include "connectors/mysql/binlog/row_image.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::size_t uuid_length = 36;
constexpr std::uint64_t timestamp_mask = (1ULL << 55) - 1;

bool is_mariadb_source(std::string_view source) {
  return source.size() < uuid_length;
}

std::string_view domain_of(std::string_view source) {
  return source.substr(0, source.find('-'));
}

Names pieces_of(std::string_view text, const char* separators) {
  Names pieces;
  boost::split(pieces, text, boost::is_any_of(separators));
  std::erase(pieces, "");
  return pieces;
}

/// The low bits of the first byte tell how many follow.
std::uint64_t take_varying(Bytes& bytes) {
  const std::uint8_t first = bytes.byte();
  const int more = std::countr_one(first);
  const std::uint64_t rest = bytes.little(more);
  return more == 8 ? rest : (rest << 8 | first) >> (more + 1);
}

/// A version and two sizes, then fields, each after its id.
void read_tagged(Bytes& bytes, Gtid& gtid) {
  enum Id : std::uint8_t { flags, uuid, number, tag, last_committed, sequence, committed_at };
  for (int skipped = 0; skipped < 3; ++skipped) {
    take_varying(bytes);
  }
  for (std::uint64_t id = 0; id < committed_at && !bytes.broken();) {
    id = take_varying(bytes);
    const std::uint64_t value = take_varying(bytes);
    if (id == uuid) {
      std::string raw(1, static_cast<char>(value));
      while (raw.size() < 16) {
        raw += static_cast<char>(take_varying(bytes));
      }
      append_uuid(gtid.source, raw);
    } else if (id == number) {
      gtid.number = value >> 1;
    } else if (id == tag && value > 0) {
      (gtid.source += ':') += bytes.take(value);
    } else if (id == committed_at) {
      gtid.unix_microseconds = static_cast<std::int64_t>(value & timestamp_mask);
    }
  }
}

}  // namespace

Result<Gtid> Gtid::read(const Event& event) {
  Bytes bytes(event.body);
  Gtid gtid{.unix_microseconds = event.seconds * 1'000'000LL};
  if (event.type == EventType::mariadb_gtid) {
    constexpr std::uint8_t standalone = 1;
    gtid.is_mariadb = true;
    gtid.number = bytes.little(8);
    gtid.source = fmt::format("{}-{}", bytes.little(4), event.server_id);
    gtid.begins = (bytes.byte() & standalone) == 0;
  } else if (event.type == EventType::tagged_gtid) {
    read_tagged(bytes, gtid);
  } else {
    bytes.take(1);
    const std::string_view uuid = bytes.take(16);
    gtid.number = bytes.little(8);
    bytes.take(17);
    gtid.unix_microseconds = static_cast<std::int64_t>(bytes.little(7) & timestamp_mask);
    if (event.type == EventType::gtid) {
      append_uuid(gtid.source, uuid);
    }
  }
  return bytes.broken() ? fail(damaged("a GTID")) : Result<Gtid>(std::move(gtid));
}

std::string Gtid::text() const {
  return source.empty() ? "" : fmt::format("{}{}{}", source, is_mariadb ? '-' : ':', number);
}

GtidSet GtidSet::parse(std::string_view text) {
  const auto number = [](std::string_view digits) {
    return parse_number<std::uint64_t>(digits).value_or(0);
  };
  GtidSet set;
  for (const std::string& entry : pieces_of(text, ", \n")) {
    if (!entry.contains(':')) {
      const std::size_t dash = entry.rfind('-');
      set.runs_[entry.substr(0, dash)] = {{1, number(entry.substr(dash + 1))}};
      continue;
    }
    const std::string uuid = entry.substr(0, entry.find(':'));
    std::string source = uuid;
    for (const std::string& part : pieces_of(entry.substr(uuid.size()), ":")) {
      if (const std::uint64_t first = number(part.substr(0, part.find('-')))) {
        set.runs_[source][first] = number(part.substr(part.find('-') + 1));
      } else {
        source = fmt::format("{}:{}", uuid, part);
      }
    }
  }
  return set;
}

void GtidSet::add(const Gtid& gtid) {
  if (gtid.source.empty()) {
    return;
  }
  if (gtid.is_mariadb) {
    std::erase_if(runs_, [&](const auto& it) {
      return it.first != gtid.source && domain_of(it.first) == domain_of(gtid.source);
    });
    runs_[gtid.source][1] = gtid.number;
    return;
  }
  Runs& runs = runs_[gtid.source];
  auto run = runs.upper_bound(gtid.number);
  const bool joins_a_run = run != runs.begin() && std::prev(run)->second + 1 >= gtid.number;
  run = joins_a_run ? std::prev(run) : runs.emplace(gtid.number, gtid.number).first;
  run->second = std::max(run->second, gtid.number);
  if (const auto next = runs.find(run->second + 1); next != runs.end()) {
    run->second = next->second;
    runs.erase(next);
  }
}

std::string GtidSet::text() const {
  Names entries;
  for (const auto& [source, runs] : runs_) {
    std::string& entry = entries.emplace_back(source);
    for (const auto& [first, last] : runs) {
      entry +=
          is_mariadb_source(source) ? fmt::format("-{}", last) : fmt::format(":{}-{}", first, last);
    }
  }
  return joined(entries, ",");
}

std::string GtidSet::encoded() const {
  const bool has_tags =
      std::ranges::any_of(runs_, [](const auto& it) { return it.first.contains(':'); });
  std::string out;
  append_little(out, has_tags ? 1ULL << 56 | runs_.size() << 8 | 1 : runs_.size(), 8);
  for (const auto& [source, runs] : runs_) {
    std::string digits = "\\x" + source.substr(0, uuid_length);
    std::erase(digits, '-');
    std::string uuid;
    formats::bytes_of_hex(digits, uuid);
    out += uuid;
    if (has_tags) {
      const std::string tag = source.substr(std::min(source.size(), uuid_length + 1));
      (out += static_cast<char>(tag.size() << 1)) += tag;
    }
    append_little(out, runs.size(), 8);
    for (const auto& [first, last] : runs) {
      append_little(out, first, 8);
      append_little(out, last + 1, 8);
    }
  }
  return out;
}

bool GtidSet::has_passed(const GtidSet& purged) const {
  if (purged.empty() || !is_mariadb_source(purged.runs_.begin()->first)) {
    return purged.is_within(*this);
  }
  return std::ranges::all_of(purged.runs_, [this](const auto& gone) {
    return std::ranges::any_of(runs_, [&](const auto& ours) {
      return domain_of(ours.first) == domain_of(gone.first) &&
             ours.second.at(1) >= gone.second.at(1);
    });
  });
}

bool GtidSet::is_within(const GtidSet& executed) const {
  for (const auto& [source, runs] : runs_) {
    const auto theirs = executed.runs_.find(source);
    if (theirs == executed.runs_.end()) {
      return false;
    }
    for (const auto& [first, last] : runs) {
      const auto after = theirs->second.upper_bound(first);
      if (after == theirs->second.begin() || std::prev(after)->second < last) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace sinkd::mysql
