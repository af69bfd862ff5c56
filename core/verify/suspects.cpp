#include "core/verify/suspects.hpp"

#include <algorithm>

namespace sinkd::verify {

void Suspects::begin_round() {
  if (++round_ > 1) {
    former_ = std::exchange(present_, Sorter(scratch_));
    former_->rewind();
  }
  looked_up_.reset();
  fields_.clear();
  stuck_ = moving_ = 0;
}

void Suspects::add(const Verdict& verdict, const Account& account) {
  std::vector<Digest> marks = verdict.marks;
  if (former_) {
    const auto& before = former_marks(verdict.key);
    if (before.empty()) {
      return;
    }
    const auto same_kind = before.find(verdict.kind);
    const bool is_alike = same_kind != before.end() && same_kind->second.size() == marks.size();
    for (std::size_t at = 0; at < marks.size(); ++at) {
      marks[at] = is_alike && same_kind->second[at] == marks[at] ? marks[at] : 0;
    }
  }
  ++(std::ranges::any_of(marks, std::identity()) ? stuck_ : moving_);
  const std::string table = account.table->full_name();
  fields_.try_emplace(table, account.holding.fields);
  const Head head{.count = verdict.count,
                  .marks = static_cast<std::uint32_t>(marks.size()),
                  .table_size = static_cast<std::uint32_t>(table.size())};
  present_.add({.key = verdict.key, .tie = std::to_underlying(verdict.kind)},
               {bytes_of(head), bytes_of(marks), table, verdict.label});
}

const std::map<Kind, std::vector<Digest>>& Suspects::former_marks(std::uint64_t key) {
  if (std::exchange(looked_up_, key) == key) {
    return former_marks_;
  }
  former_marks_.clear();
  for (; !former_->ended() && former_->rank().key <= key; former_->advance()) {
    if (former_->is_at(key)) {
      Head head;
      std::string_view payload = former_->payload();
      take(payload, head);
      take(payload, head.marks, former_marks_[static_cast<Kind>(former_->rank().tie)]);
    }
  }
  return former_marks_;
}

Result<> Suspects::end_round() {
  const Result<> read = former_ ? former_->status() : Result<>();
  former_.reset();
  present_.rewind();
  return read ? present_.status() : read;
}

Result<> Suspects::for_each(const std::function<void(const Suspect&)>& visit) {
  std::vector<Digest> marks;
  for (present_.rewind(); !present_.ended(); present_.advance()) {
    Head head;
    std::string_view payload = present_.payload();
    take(payload, head);
    take(payload, head.marks, marks);
    Suspect suspect{.table = std::string(payload.substr(0, head.table_size)),
                    .difference = {.kind = static_cast<Kind>(present_.rank().tie),
                                   .record = std::string(payload.substr(head.table_size)),
                                   .count = head.count},
                    .is_stuck = std::ranges::any_of(marks, std::identity())};
    const std::vector<std::string>& fields = fields_.at(suspect.table);
    for (std::size_t at = 0; marks.size() == fields.size() && at < marks.size(); ++at) {
      if (suspect.difference.kind == Kind::different && marks[at] != 0) {
        suspect.difference.columns.push_back(fields[at]);
      }
    }
    visit(suspect);
  }
  return present_.status();
}

}  // namespace sinkd::verify
