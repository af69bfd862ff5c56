#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "connectors/iceberg/delivery/parcel.hpp"

namespace sinkd::iceberg {

/// Boils a commit's changes down to the new rows that stay, and the old rows that go. A table with
/// no key can hold a row several times: there the digest is the whole row's, and each delete takes
/// away one.
class Tally {
 public:
  explicit Tally(bool has_key) : has_key_(has_key) {}

  /// Rows are numbered from 0, as they are added.
  void add(const Digest& digest) {
    Account& account = accounts_[digest];
    if (has_key_) {
      remove(account);
    }
    older_.push_back(std::exchange(account.newest, static_cast<std::uint32_t>(older_.size())));
  }
  void remove(const Digest& digest) { remove(accounts_[digest]); }

  [[nodiscard]] bool stays(std::uint32_t row) const { return older_[row] != removed; }
  [[nodiscard]] std::size_t keys() const { return accounts_.size(); }

  /// Without their `key`. Only `stays` may be called afterwards.
  Removals take_removals() {
    Removals removals;
    for (const auto& [digest, account] : accounts_) {
      if (account.old_rows > 0) {
        removals.digests.push_back(digest);
      }
    }
    std::ranges::sort(removals.digests);
    removals.counts.reserve(removals.digests.size());
    for (const Digest& digest : removals.digests) {
      removals.counts.push_back(has_key_ ? Removals::every_row : accounts_[digest].old_rows);
    }
    accounts_ = decltype(accounts_)();
    return removals;
  }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::uint32_t removed = none - 1;

  struct Account {
    std::uint32_t newest = none;  ///< Of its new rows that stay.
    std::uint32_t old_rows = 0;   ///< That go.
  };

  void remove(Account& account) {
    if (account.newest == none) {
      ++account.old_rows;
    } else {
      account.newest = std::exchange(older_[account.newest], removed);
    }
  }

  bool has_key_;
  boost::unordered_flat_map<Digest, Account> accounts_;
  std::vector<std::uint32_t> older_;  ///< For each new row: the next with its digest, or `removed`.
};

}  // namespace sinkd::iceberg
