#pragma once

#include "core/supervisor/dataflow.hpp"

namespace sinkd {

/// The first stage of an attempt: fences, reads the progress, opens the source there, and commits
/// this daemon's claim. Start-up, retry, crash recovery and reset all take this one path.
class Opening {
 public:
  struct Terms {
    Owner self;
    bool witnessed = false;      ///< This daemon has seen the job commit.
    std::optional<Start> reset;  ///< Replace the progress, and begin here.
  };

  Opening(Dataflow& flow, Terms terms) : flow_(flow), terms_(std::move(terms)) {}

  void start();

 private:
  void peek();
  void yield(Ledger theirs, Tenure::Verdict verdict);
  void open_destination();
  Result<> admit();
  void open_source();
  void define(Tables tables);
  void commit_claim();
  void acknowledge();
  Tenure::Verdict judge(const Ledger& ledger);

  Dataflow& flow_;
  Terms terms_;
  Delta source_delta_;
};

}  // namespace sinkd
