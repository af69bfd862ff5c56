#pragma once

#include "connectors/mysql/binlog/position.hpp"
#include "core/model/source.hpp"

namespace sinkd::mysql {

/// What a source does from `open` to `close`: a capture, or a load.
class Attempt {
 public:
  virtual ~Attempt() = default;

  virtual Result<Source::Opened> open(Start start, Call& call) = 0;
  /// Adds rows. `stop` asks for an early return, and `call` is never stopped.
  virtual Result<> fill(Batch& batch, const Want& want, const std::stop_token& stop,
                        Call& call) = 0;
  /// Adds the delta and the signals, even after `fill` has failed.
  virtual void conclude(Batch& batch, const Want& want) = 0;
  [[nodiscard]] virtual Health health() const = 0;
  /// From where the binlog counts as lag, given the committed place.
  [[nodiscard]] virtual Place lags_from(const Place& durable) const { return durable; }
};

}  // namespace sinkd::mysql
