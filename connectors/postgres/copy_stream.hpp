#pragma once

#include "connectors/postgres/catalog.hpp"

namespace sinkd::postgres {

/// The lines of one COPY, as they arrive.
class CopyStream {
 public:
  CopyStream(Session& session, const Listing& table)
      : session_(session), name_(table.full_name()), may_pause_(table.computed()) {}

  Result<> start(const std::string& preparation, const std::string& query, Call& call);
  /// Does not wait, so it may return none.
  Result<Chunk> next(Call& call);
  /// Fails if nothing has arrived for long, unless the server is seen to be at work.
  Result<> excuse_silence(Session& control, Call& call);

  /// Until its first line, the server may be sorting.
  [[nodiscard]] bool flowing() const { return flowing_; }
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  Session& session_;
  std::string name_;
  bool may_pause_;
  bool answered_ = false;
  bool flowing_ = false;
  bool ended_ = false;
  bool suspected_ = false;
  bool heard_ = false;  ///< Since `heard_at_`.
  Instant heard_at_ = std::chrono::steady_clock::now();
};

}  // namespace sinkd::postgres
