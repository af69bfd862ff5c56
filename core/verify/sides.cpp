#include "core/verify/sides.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/text.hpp"

namespace sinkd::verify {
namespace {

constexpr std::size_t longest_excerpt = 100;
constexpr std::uint64_t records_between_counts = 1024;

bool has_value(std::span<const Kept> values, const Holding& holding, std::size_t part) {
  return part < holding.key.size() && values[holding.key[part]].state == Kept::State::value;
}

std::uint64_t lane_of(std::span<const Kept> values, const Holding& holding) {
  return has_value(values, holding, 0) ? hash_of(values[holding.key[0]].bytes) : 0;
}

Rank rank_of(const Account& account, std::uint64_t seed, const Digester& digester,
             std::span<const Kept> values) {
  const Holding& holding = account.holding;
  if (!account.holds_lines()) {
    return {.key = holding.key.empty() ? digester.whole(seed) : digester.part(seed, holding.key)};
  }
  const std::uint64_t content = digester.whole(seed);
  return {.key = has_value(values, holding, 1) ? digester.part(seed, holding.key) : content,
          .tie = content};
}

void add_imprint(Sorter& sorter, Rank rank, Imprint::Head head, const Account& account,
                 const Digester& digester, std::string_view label) {
  const bool has_key = !account.holds_lines() && !account.holding.key.empty();
  head.count = has_key ? digester.digests().size() : 0;
  sorter.add(rank, {bytes_of(head), has_key ? bytes_of(digester.digests()) : "", label});
}

/// With no key, the values.
std::string row_label(std::size_t count, const std::vector<std::size_t>& key, const auto& name_of,
                      const auto& text_of) {
  std::vector<std::string> names;
  std::vector<std::string> texts;
  for (const std::size_t field : key) {
    names.push_back(name_of(field));
    texts.push_back(text_of(field));
  }
  if (!key.empty()) {
    return key_label(names, texts);
  }
  for (std::size_t field = 0; field < count; ++field) {
    texts.push_back(text_of(field).substr(0, longest_excerpt));
  }
  return fmt::format("({})", fmt::format("{}", fmt::join(texts, ", ")).substr(0, longest_excerpt));
}

std::string source_label(const Batch& batch, const Row& row) {
  const Table& table = *batch.tables[row.table];
  if (table.system.empty()) {
    return fmt::format("{} at offset {}", batch.origins[row.origin].name, row.position);
  }
  const auto cells = batch.after(row);
  return row_label(
      cells.size(), table.key, [&](std::size_t at) { return table.columns[at].name; },
      [&](std::size_t at) {
        return std::string(cells[at].has_value() ? batch.text(cells[at]) : "null");
      });
}

}  // namespace

void Account::leave_uncompared(std::string_view why, std::uint64_t count) {
  auto entry = report.uncompared.find(why);
  if (entry == report.uncompared.end()) {
    entry = report.uncompared.emplace(why, 0).first;
  }
  entry->second += count;
}

Sides::Sides(std::vector<Account> tables, Audit& audit, const Scratch& scratch, bool labels,
             Meter& meter)
    : accounts(std::move(tables)),
      expected(scratch),
      found(scratch),
      audit_(audit),
      labels_(labels),
      meter_(meter) {
  for (const Account& account : accounts) {
    tables_by_name_.emplace(account.table->full_name(), seeds_.size());
    seeds_.push_back(hash_of(account.table->full_name()));
  }
}

Result<> Sides::read_source(Rereading& source, Call& call) {
  for (Batch batch; !batch.hydrated && expected.status() && !call.stopped();) {
    batch.clear();
    if (Result<> read = source.read(batch, call); !read) {
      return read;
    }
    expect(source, batch);
    meter_.source_records += batch.rows.size();
    meter_.source_records_estimated = source.rows_estimated();
    call.moved("reading the source");
  }
  return expected.status();
}

void Sides::expect(const Rereading& source, const Batch& batch) {
  std::vector<std::size_t> tables;
  tables.reserve(batch.tables.size());
  for (const TableRef& table : batch.tables) {
    tables.push_back(tables_by_name_.at(table->full_name()));
  }
  std::vector<std::optional<std::size_t>> file_at(batch.origins.size());
  for (const Row& row : batch.rows) {
    const std::size_t table = tables[row.table];
    const Account& account = accounts[table];
    const std::span<const Kept> values = audit_.render(table, batch, row);
    source_digester_.take(values);
    Rank rank = rank_of(account, seeds_[table], source_digester_, values);
    Imprint::Head head{.table = static_cast<std::uint32_t>(table)};
    if (account.holds_lines()) {
      std::optional<std::size_t>& file = file_at[row.origin];
      file = file ? *file : file_of(source, batch.origins[row.origin], account.holding, values);
      head.moment = *file;
      const bool is_pending = row.position >= files[*file].standing.committed;
      rank.order = lines_left_-- | (is_pending ? pending_flag : 0);
    }
    add_imprint(expected, rank, head, account, source_digester_,
                labels_ ? source_label(batch, row) : std::string());
  }
}

std::size_t Sides::file_of(const Rereading& source, const Origin& origin, const Holding& holding,
                           std::span<const Kept> values) {
  const auto [entry, is_new] = files_by_id_.emplace(origin.id, files.size());
  if (is_new) {
    files.push_back({.path = origin.name, .standing = source.standing(origin)});
  }
  std::uint64_t& lane = files[entry->second].lane;
  lane = lane != 0 ? lane : lane_of(values, holding);
  return entry->second;
}

void Sides::add(std::size_t table, const Held& record) {
  Account& account = accounts[table];
  if (!account.is_wanted) {
    return;
  }
  if (record.written_at != WallTime() && record.written_at < account.begun_at) {
    account.leave_uncompared("the destination has them from before the job began again", 1);
    return;
  }
  if (++account.report.destination_records % records_between_counts == 0) {
    meter_.destination_records += records_between_counts;
  }
  if (record.act == Held::Act::truncate) {
    account.is_truncated = true;
    account.truncated_at = std::max(account.truncated_at, record.moment);
    return;
  }
  destination_digester_.take(record.values);
  Rank rank = rank_of(account, seeds_[table], destination_digester_, record.values);
  Imprint::Head head{.moment = record.moment,
                     .stamp = record.stamp,
                     .table = static_cast<std::uint32_t>(table),
                     .act = record.act};
  rank.order = record.order;
  if (account.holds_lines()) {
    rank.order = ~record.order;
    head.moment = lane_of(record.values, account.holding);
  } else if (account.holding.key.empty() &&
             std::ranges::count(destination_digester_.digests(), unknown_digest) > 0) {
    constexpr auto why = "the table has no key, and some records are older than one of its columns";
    may_lack(table, why);
    may_exceed(table, why);
  }
  add_imprint(found, rank, head, account, destination_digester_,
              labels_ ? label_of(table, record.values) : std::string());
}

std::string Sides::label_of(std::size_t table, std::span<const Kept> values) const {
  const Holding& holding = accounts[table].holding;
  const auto text_of = [&](std::size_t at) {
    return values[at].state == Kept::State::value ? audit_.show(table, at, values[at].bytes)
                                                  : "null";
  };
  if (!accounts[table].holds_lines()) {
    return row_label(
        values.size(), holding.key, [&](std::size_t at) { return holding.fields[at]; }, text_of);
  }
  if (has_value(values, holding, 1)) {
    return fmt::format("{} at offset {}", text_of(holding.key[0]), text_of(holding.key[1]));
  }
  return (has_value(values, holding, 0) ? text_of(holding.key[0]) + ": " : "") +
         text_of(0).substr(0, longest_excerpt);
}

void Sides::add_stray(std::size_t table, std::string_view place) {
  if (accounts[table].is_wanted) {
    ++accounts[table].report.destination_records;
    const Imprint::Head head{.table = static_cast<std::uint32_t>(table)};
    found.add({.key = mixed(seeds_[table], hash_of(place)), .tie = stray_tie},
              {bytes_of(head), place});
  }
}

void Sides::pass_over(std::size_t table, std::string_view why) {
  accounts[table].leave_uncompared(why, 1);
}

void Sides::may_lack(std::size_t table, std::string_view why) {
  if (accounts[table].may_lack.empty()) {
    accounts[table].may_lack = why;
  }
}

void Sides::may_exceed(std::size_t table, std::string_view why) {
  if (accounts[table].may_exceed.empty()) {
    accounts[table].may_exceed = why;
  }
}

void Sides::remark(std::size_t table, std::string_view text) {
  std::vector<std::string>& remarks = accounts[table].report.remarks;
  if (std::ranges::count(remarks, text) == 0) {
    remarks.emplace_back(text);
  }
}

}  // namespace sinkd::verify
