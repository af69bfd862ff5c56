#pragma once

#include <deque>

#include "connectors/mysql/source/attempt.hpp"
#include "connectors/mysql/source/table_copy.hpp"

namespace sinkd::mysql {

/// Copies tables, all from one snapshot, or one query's result.
class Load final : public Attempt {
 public:
  Load(Link& link, Bookmark& bookmark) : link_(link), bookmark_(bookmark) {}

  Result<Source::Opened> open(Start start, Call& call) override;
  Result<> fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call) override;
  void conclude(Batch& batch, const Want& want) override;
  [[nodiscard]] Health health() const override;

 private:
  struct Item {
    Facts facts;
    Shape shape;
    TableRecord* record = nullptr;
  };

  Result<std::vector<Facts>> take_inventory(Call& call);
  Result<> take_on(Facts facts, Start start, Source::Opened& opened, Call& call);
  Result<Halt> advance(Batch& batch, const Want& want, Call& call);

  Link& link_;
  Bookmark& bookmark_;
  std::optional<Session> view_;
  std::deque<Item> items_;
  std::deque<const Item*> queue_;
  std::optional<TableCopy> copy_;
  bool is_spooling_ = false;
  Transaction moment_;
};

}  // namespace sinkd::mysql
