#pragma once

#include "core/supervisor/dataflow.hpp"
#include "core/supervisor/surroundings.hpp"

namespace sinkd {

/// The first stage of an attempt: looks who has the progress, fences, reads it, opens the source
/// there, and commits this daemon's claim. Start-up, retry, crash recovery and reset all take this
/// one path.
class Opening {
 public:
  struct Terms {
    Host host;
    std::uint64_t witnessed = 0;  ///< The last generation that this daemon has seen committed.
    std::optional<Reset> reset;   ///< Until it is committed.
  };

  Opening(Dataflow& flow, Terms terms) : flow_(flow), terms_(std::move(terms)) {}

  void start();

 private:
  void peek();
  void on_peeked(Presence owner_is);
  void yield(Tenure::Verdict verdict, Presence owner_is);
  void open_destination();
  [[nodiscard]] bool begins_again() const;
  Result<> admit();
  [[nodiscard]] bool steps_back_unasked() const;
  void reset();
  void mark_reset(Progress former);
  void open_source();
  void commit_claim(Task then);
  void acknowledge();
  Tenure::Verdict judge(Presence owner_is);

  Dataflow& flow_;
  Terms terms_;
  std::string displaced_run_;  ///< The owner that the peek found, and that may be displaced.
  Delta source_delta_;
};

}  // namespace sinkd
