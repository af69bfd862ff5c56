#include <algorithm>
#include <limits>

#include "core/verify/verdict.hpp"

// A log's lines have no key: offsets come again after each rotation, and some formats have none.
// So equal lines are paired off, newest first. Where the pairs lie then tells which of the
// destination's other records are from files that are gone.
namespace sinkd::verify {
namespace {

constexpr auto log_is_gone = "they seem to be from logs that have since been deleted";
constexpr auto line_is_pending = "the job has not yet committed them";

/// Where the destination has the lines of one file.
struct Span {
  std::uint64_t first = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last = 0;

  [[nodiscard]] bool empty() const { return first > last; }
};

/// A line that only one side has.
struct Odd {
  Kind kind = Kind::missing;
  bool is_stray = false;
  bool has_twin = false;    ///< A record that was paired off has its stamp.
  std::uint64_t place = 0;  ///< See Imprint::Head::moment.
  std::uint64_t order = 0;
  std::uint64_t stamp = 0;
};

class LineJudge {
 public:
  LineJudge(Sides& sides, const Scratch& scratch)
      : sides_(sides), account_(sides.accounts.front()), odds_(scratch) {
    for (std::size_t index = 0; index < sides.files.size(); ++index) {
      files_by_lane_[sides.files[index].lane].push_back(index);
    }
    files_by_lane_.erase(0);
  }

  Result<> run(const TakeVerdict& give) {
    while (!sides_.expected.ended() || !sides_.found.ended()) {
      pair_off();
    }
    for (std::size_t index = 0; index < oldest_paired_.size(); ++index) {
      std::uint64_t& oldest = oldest_paired_by_path_[sides_.files[index].path];
      oldest = std::max(oldest, oldest_paired_[index]);
    }
    find_lost_files();
    for (odds_.rewind(); !odds_.ended();) {
      decide(give);
    }
    const Result<>& read =
        sides_.expected.status() ? sides_.found.status() : sides_.expected.status();
    return read ? odds_.status() : read;
  }

 private:
  /// Takes all the lines that equal the next.
  void pair_off() {
    Sorter& expected = sides_.expected;
    Sorter& found = sides_.found;
    const bool source_leads =
        found.ended() || (!expected.ended() && expected.rank() < found.rank());
    const Rank next = (source_leads ? expected : found).rank();
    const auto has_more = [&](const Sorter& side) {
      return side.is_at(next.key) && side.rank().tie == next.tie;
    };
    const bool is_in_source = has_more(expected);
    std::uint64_t paired_stamp = 0;
    for (; has_more(expected); expected.advance()) {
      imprint_.read(expected);
      label_ = imprint_.label;
      ++account_.report.source_records;
      const std::uint64_t order = expected.rank().order;
      const bool is_pending = (order & pending_flag) != 0;
      if (has_more(found)) {
        note_pair(is_pending, order, ~found.rank().order);
        imprint_.read(found);
        paired_stamp = imprint_.head.stamp;
        found.advance();
      } else if (is_pending) {
        account_.leave_uncompared(line_is_pending, 1);
      } else {
        odds_.add(next, {bytes_of(Odd{.place = imprint_.head.moment, .order = order}), label_});
      }
    }
    for (; has_more(found); found.advance()) {
      imprint_.read(found);
      const Odd odd{.kind = is_in_source ? Kind::repeated : Kind::surplus,
                    .is_stray = next.tie == stray_tie,
                    .has_twin = paired_stamp != 0 && imprint_.head.stamp == paired_stamp,
                    .place = imprint_.head.moment,
                    .order = ~found.rank().order,
                    .stamp = imprint_.head.stamp};
      odds_.add(next, {bytes_of(odd), is_in_source ? std::string_view(label_) : imprint_.label});
    }
  }

  /// What a pending line pairs with may be a like line of a file that is gone.
  void note_pair(bool is_pending, std::uint64_t source_order, std::uint64_t order) {
    if (!is_pending) {
      const std::size_t file = imprint_.head.moment;
      spans_[file] = {.first = std::min(spans_[file].first, order),
                      .last = std::max(spans_[file].last, order)};
      oldest_paired_[file] = std::max(oldest_paired_[file], source_order);
    }
  }

  [[nodiscard]] bool has_known_gap(const std::vector<std::size_t>& files) const {
    return std::ranges::any_of(
        files, [&](std::size_t at) { return sides_.files[at].standing.follows_a_gap; });
  }

  /// Whether a record lies where a file that is gone could have put it.
  [[nodiscard]] bool lies_between_files(const Odd& odd) const {
    const auto log = files_by_lane_.find(odd.place);
    if (odd.is_stray || log == files_by_lane_.end()) {
      return !odd.is_stray;
    }
    // Files that were read together may share their order.
    const std::uint64_t margin = has_known_gap(log->second) ? 1 : 0;
    return std::ranges::none_of(log->second, [&](std::size_t file) {
      const Span& span = spans_[file];
      return !span.empty() && odd.order >= span.first + margin &&
             (odd.order + margin <= span.last || sides_.files[file].standing.is_live);
    });
  }

  /// A copy of a line proves no lost file, or else a log's first line could be repeated unseen.
  void find_lost_files() {
    for (const auto& [lane, files] : files_by_lane_) {
      if (has_known_gap(files)) {
        last_of_lost_files_.try_emplace(lane);
      }
    }
    for (odds_.rewind(); !odds_.ended(); odds_.advance()) {
      Odd odd;
      std::string_view payload = odds_.payload();
      take(payload, odd);
      const bool may_have_copies = odd.place == 0 || files_by_lane_.contains(odd.place);
      if (odd.kind == Kind::surplus && may_have_copies && lies_between_files(odd)) {
        Odd& last = last_of_lost_files_[odd.place];
        last = odd.order >= last.order ? odd : last;
      }
    }
  }

  [[nodiscard]] bool is_excused(const Odd& odd) const {
    if (odd.kind == Kind::missing) {
      return !account_.may_lack.empty() &&
             odd.order > oldest_paired_by_path_.at(sides_.files[odd.place].path);
    }
    if (odd.kind == Kind::surplus) {
      return lies_between_files(odd);
    }
    // Like lines of two files have one stamp only if those were read together.
    const auto lost = last_of_lost_files_.find(odd.place);
    return lost != last_of_lost_files_.end() && lies_between_files(odd) &&
           (!odd.has_twin || odd.stamp == lost->second.stamp);
  }

  /// For the next place. A line that is missing where another is surplus has been altered.
  void decide(const TakeVerdict& give) {
    struct Charge {
      std::uint64_t count = 0;
      std::string label;
    };
    std::map<Kind, Charge> charges;
    std::uint64_t gone = 0;
    const std::uint64_t key = odds_.rank().key;
    for (; odds_.is_at(key); odds_.advance()) {
      Odd odd;
      std::string_view label = odds_.payload();
      take(label, odd);
      if (!is_excused(odd)) {
        charges[odd.kind] = {.count = charges[odd.kind].count + 1, .label = std::string(label)};
      } else if (odd.kind == Kind::missing) {
        account_.leave_uncompared(account_.may_lack, 1);
      } else {
        ++gone;
      }
    }
    Charge& missing = charges[Kind::missing];
    std::uint64_t& surplus = charges[Kind::surplus].count;
    const std::uint64_t altered = std::min(missing.count, surplus + gone);
    charges[Kind::different] = {.count = altered, .label = missing.label};
    missing.count -= altered;
    gone -= altered - std::min(altered, surplus);
    surplus -= std::min(altered, surplus);
    if (gone > 0) {
      account_.leave_uncompared(log_is_gone, gone);
    }
    for (const auto& [kind, charge] : charges) {
      if (charge.count > 0) {
        give({.key = key, .kind = kind, .count = charge.count, .label = charge.label});
      }
    }
  }

  Sides& sides_;
  Account& account_;
  Sorter odds_;
  Imprint imprint_;
  std::string label_;
  std::map<std::uint64_t, std::vector<std::size_t>> files_by_lane_;
  std::map<std::uint64_t, Odd> last_of_lost_files_;  ///< By lane.
  // For each file. An older line of the source has a higher order.
  std::vector<Span> spans_{sides_.files.size()};
  std::vector<std::uint64_t> oldest_paired_ = std::vector<std::uint64_t>(sides_.files.size());
  std::map<std::string, std::uint64_t> oldest_paired_by_path_;
};

}  // namespace

Result<> judge_lines(Sides& sides, const Scratch& scratch, const TakeVerdict& take) {
  return LineJudge(sides, scratch).run(take);
}

}  // namespace sinkd::verify
