#pragma once

#include "tests/unit/simulation/machine.hpp"

namespace sinkd::simulation {

/// Gives one machine's daemon commands, and judges the answers.
class Operator {
 public:
  Operator(World& world, Machine& machine) : world_(world), machine_(machine) {}

  /// One of those that the job's kind has, as the dice decide.
  void command(Entry& entry);

  void reload();
  void scale(int replicas);
  void set_paused(const Entry& entry, bool paused);
  void skip(Entry& entry, Sink& sink);
  void tell(Stream& stream, std::string_view verb);
  /// Like SIGTERM, until the daemon is ready to exit.
  void stop();

  /// The daemon has ended, so no answer will come.
  void give_up() { awaited_.clear(); }
  /// A command that has had no answer, if there is one.
  [[nodiscard]] std::string_view unanswered() const {
    return awaited_.empty() ? std::string_view() : awaited_.front();
  }

 private:
  /// Notes the command, and returns what its answer must call.
  std::function<void()> await(const std::string& command);
  void reset(Entry& entry, Runner& job);
  void wait_until_caught_up(Entry& entry, Runner& job);

  World& world_;
  Machine& machine_;
  std::list<std::string> awaited_;
};

}  // namespace sinkd::simulation
