#include <algorithm>
#include <set>

#include "core/verify/verdict.hpp"

namespace sinkd::verify {
namespace {

using Act = Held::Act;
using Digests = std::vector<Digest>;

constexpr auto partly_compared =
    "only some of their columns: the destination has no record of the others' values";
constexpr auto loosely_compared =
    "repeats and deletes: the records cannot be told from those of another table or job";
constexpr auto shared_key = "several rows of the source have their key";
/// So that a key that changes all the time takes bounded memory.
constexpr std::size_t most_stamps = 100'000;

bool is_known(Digest digest) {
  return digest != unchanged_digest && digest != unknown_digest;
}

bool agrees(Digest found, Digest expected) {
  return found == expected || !is_known(found);
}

std::uint64_t summed(const Digests& digests) {
  return hash_of(bytes_of(digests));
}

/// What both sides have under one key.
struct Case {
  std::size_t table = 0;
  std::int64_t expected = 0;
  std::int64_t events = 0;
  std::int64_t adds = 0;
  std::int64_t puts = 0;
  std::int64_t removes = 0;
  std::int64_t repeats = 0;
  std::uint64_t balance = 0;  ///< If several rows have it: the source's hashes less the others.
  std::set<std::uint64_t> stamps;
  bool is_stray = false;
  bool is_live = false;
  bool is_in_doubt = false;
  bool has_been_right = false;
};

class RowJudge {
 public:
  RowJudge(Sides& sides, const TakeVerdict& take) : sides_(sides), take_(take) {}

  void run() {
    Sorter& expected = sides_.expected;
    Sorter& found = sides_.found;
    while (!expected.ended() || !found.ended()) {
      const bool source_leads =
          found.ended() || (!expected.ended() && expected.rank().key < found.rank().key);
      key_ = (source_leads ? expected : found).rank().key;
      it_ = {};
      for (; expected.is_at(key_); expected.advance()) {
        hear_source();
      }
      for (; found.is_at(key_); found.advance()) {
        hear_destination();
      }
      decide();
    }
  }

 private:
  Account& account() { return sides_.accounts[it_.table]; }

  void hear_source() {
    imprint_.read(sides_.expected);
    it_.table = imprint_.head.table;
    ++account().report.source_records;
    if (++it_.expected == 1) {
      wanted_.swap(imprint_.digests);
      label_ = imprint_.label;
    } else {
      it_.balance += summed(imprint_.digests) + (it_.expected == 2 ? summed(wanted_) : 0);
    }
  }

  void hear_destination() {
    imprint_.read(sides_.found);
    it_.table = imprint_.head.table;
    it_.is_stray = sides_.found.rank().tie == stray_tie;
    if (!it_.is_stray && is_replayed() && imprint_.head.moment < account().truncated_at) {
      return;
    }
    if (++it_.events == 1 && it_.expected == 0) {
      label_ = imprint_.label;
    }
    const Act act = imprint_.head.act;
    it_.repeats += is_stamp_known() || is_redundant(act) ? 1 : 0;
    if (act == Act::add || act == Act::put) {
      hear_row(act);
    } else if (act == Act::maybe_remove) {
      it_.is_in_doubt = true;
    } else {
      ++it_.removes;
      it_.is_live = false;
    }
  }

  bool is_stamp_known() {
    if (it_.stamps.size() == most_stamps) {
      it_.stamps.clear();
    }
    return imprint_.head.stamp != 0 && !it_.stamps.insert(imprint_.head.stamp).second;
  }

  [[nodiscard]] bool is_redundant(Act act) const {
    const bool is_bare_remove = act == Act::remove && imprint_.head.stamp == 0;
    return !it_.is_in_doubt && (it_.is_live ? act == Act::add : is_bare_remove && it_.removes > 0);
  }

  void hear_row(Act act) {
    Digests& now = imprint_.digests;
    ++(act == Act::add ? it_.adds : it_.puts);
    if (it_.expected > 1) {
      it_.balance -= summed(now);
    } else if (it_.expected == 1 && !is_replayed()) {
      it_.has_been_right = it_.has_been_right || std::ranges::equal(now, wanted_, agrees);
    }
    for (std::size_t field = 0; it_.is_live && field < now.size(); ++field) {
      if (now[field] == unchanged_digest) {
        now[field] = state_[field];
      } else if (now[field] == unknown_digest && is_known(state_[field])) {
        now[field] = null_digest;  // It is no older than the column.
      }
    }
    state_.swap(now);
    it_.is_live = true;
    it_.is_in_doubt = false;
  }

  bool is_replayed() { return account().holding.is_ordered && !account().holding.is_mingled; }

  void decide() {
    if (it_.is_stray) {
      pronounce(Kind::surplus, it_.events, {1});
    } else if (account().holding.key.empty()) {
      decide_by_count();
    } else if (it_.expected > 1) {
      decide_for_shared_key();
    } else if (is_replayed()) {
      decide_by_replay();
    } else {
      decide_by_history();
    }
  }

  /// A row with no key is known by its values, so all that counts is how often each side has it.
  void decide_by_count() {
    const bool is_mingled = account().holding.is_mingled;
    const std::int64_t held =
        std::max<std::int64_t>(it_.adds + it_.puts - (is_mingled ? 0 : it_.removes), 0);
    if (held < it_.expected) {
      accuse(Kind::missing, it_.expected - held);
    } else if (held > it_.expected && !is_mingled) {
      accuse(it_.expected > 0 ? Kind::repeated : Kind::surplus, held - it_.expected);
    }
  }

  void decide_for_shared_key() {
    if (it_.events != it_.adds || account().holding.is_mingled) {
      account().leave_uncompared(shared_key, it_.expected);
    } else if (it_.adds != it_.expected) {
      accuse(it_.adds < it_.expected ? Kind::missing : Kind::repeated,
             std::abs(it_.adds - it_.expected));
    } else if (it_.balance != 0) {
      accuse(Kind::different, 1);
    }
  }

  void decide_by_replay() {
    if (it_.expected == 0 && it_.is_live && !it_.is_in_doubt) {
      accuse(Kind::surplus, 1);
    } else if (it_.expected == 1 && !it_.is_live) {
      // What a destination may lack is older than a remove that it has.
      const bool is_certain = it_.removes > 0 && !account().is_truncated;
      is_certain ? pronounce(Kind::missing, 1, {mark(0)}) : accuse(Kind::missing, 1);
    } else if (it_.expected == 1 && state_ != wanted_) {
      compare_values();
    }
    if (it_.repeats > 0 && !excuses(account().may_exceed, it_.repeats)) {
      pronounce(Kind::repeated, it_.repeats, {1});
    }
  }

  /// With no order, the source's row must be one of the key's versions, and the counts must agree.
  void decide_by_history() {
    const bool counts = !account().holding.is_mingled && !account().is_truncated;
    const std::int64_t held = it_.adds - it_.removes;
    const bool may_be_cut = !account().may_lack.empty();
    if (it_.expected == 1 && (it_.adds + it_.puts == 0 || (counts && held < 1 && !may_be_cut))) {
      accuse(Kind::missing, 1);
    } else if (it_.expected == 1 && !it_.has_been_right) {
      compare_values();
    }
    if (counts && held > it_.expected) {
      accuse(it_.expected == 1 ? Kind::repeated : Kind::surplus, held - it_.expected);
    }
  }

  void compare_values() {
    Digests marks(wanted_.size());
    bool is_partial = false;
    for (std::size_t field = 0; field < marks.size(); ++field) {
      const Digest found = state_[field];
      marks[field] = agrees(found, wanted_[field]) ? 0 : mark(found);
      is_partial = is_partial || (!is_known(found) && wanted_[field] != null_digest);
    }
    if (std::ranges::any_of(marks, std::identity())) {
      pronounce(Kind::different, 1, std::move(marks));
    } else if (is_partial) {
      account().leave_uncompared(partly_compared, 1);
    }
  }

  /// In a history, a key's every change adds an event, even if its values come back.
  [[nodiscard]] Digest mark(std::uint64_t of) const {
    return static_cast<Digest>(mixed(of, it_.events)) | 1;
  }

  void accuse(Kind kind, std::int64_t count) {
    const std::string& excuse = kind == Kind::missing ? account().may_lack : account().may_exceed;
    if (kind == Kind::different || !excuses(excuse, count)) {
      pronounce(kind, count, {mark(0)});
    }
  }

  bool excuses(const std::string& why, std::int64_t count) {
    if (!why.empty()) {
      account().leave_uncompared(why, count);
    }
    return !why.empty();
  }

  void pronounce(Kind kind, std::int64_t count, Digests marks) {
    take_({.key = key_,
           .table = it_.table,
           .kind = kind,
           .count = static_cast<std::uint64_t>(count),
           .label = label_,
           .marks = std::move(marks)});
  }

  Sides& sides_;
  const TakeVerdict& take_;
  Imprint imprint_;
  std::uint64_t key_ = 0;
  Case it_;
  Digests wanted_;  ///< The source's row.
  Digests state_;   ///< The destination's.
  std::string label_;
};

void note_limits(Account& account) {
  if (account.holding.is_mingled) {
    account.leave_uncompared(loosely_compared, 0);
  } else if (account.is_truncated && !account.holding.is_ordered) {
    account.may_exceed = "repeats and deletes: the changes have no order, and one is a truncate";
    account.leave_uncompared(account.may_exceed, 0);
  }
}

}  // namespace

Result<> judge_rows(Sides& sides, const TakeVerdict& take) {
  std::ranges::for_each(sides.accounts, note_limits);
  RowJudge(sides, take).run();
  return sides.expected.status() ? sides.found.status() : sides.expected.status();
}

}  // namespace sinkd::verify
