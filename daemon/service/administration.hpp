#pragma once

#include "config/configuration.hpp"
#include "core/supervisor/supervisor.hpp"
#include "daemon/http/message.hpp"
#include "daemon/service/errands.hpp"
#include "daemon/service/leavings.hpp"
#include "daemon/service/logbook.hpp"
#include "daemon/service/notifier.hpp"
#include "daemon/service/port.hpp"

namespace sinkd {

/// Where the configuration comes from.
struct ConfigurationFile {
  std::filesystem::path path;
  std::optional<std::filesystem::path> state_dir;  ///< From the command line; overrules the file's.

  [[nodiscard]] std::expected<config::Configuration, config::Mistakes> load(
      config::Variables variables = config::Variables::required,
      const config::Definitions& kept = {}) const;
};

/// Holds the configuration in force, and does what changes it or needs its connections.
class Administration {
 public:
  struct ReloadOptions {
    bool dry_run = false;
    bool check = true;
  };

  /// Start-up counts as a reload that succeeded, and a dry run as none.
  struct Reloads {
    bool last_succeeded = true;
    WallTime last_success_at;
  };

  Administration(Surroundings& around, Supervisor& supervisor, Logbook& logbook, Scrubber& scrubber,
                 Port& port, Notifier& notifier, ConfigurationFile file);

  /// Puts the configuration in force, unchecked.
  void apply(config::Configuration configuration, Task done);
  /// The configuration in which the runs that have not ended are as they began, if that is another.
  /// Their connections are today's. It blocks, so it is for start-up.
  std::optional<config::Configuration> as_runs_began(const config::Configuration& present);
  /// Applies all of the file, or nothing.
  void reload(ReloadOptions options, http::Reply reply);
  /// Removes what a dropped sink or an ended stream left behind.
  void release(std::string name, bool dry_run, http::Reply reply);
  [[nodiscard]] bool releasing(const std::string& name) const { return releasing_ == name; }
  void survey_leavings(std::function<void(Leavings::Warnings)> then) {
    leavings_.survey(std::move(then));
  }
  [[nodiscard]] const Leavings& leavings() const { return leavings_; }
  [[nodiscard]] const Reloads& reloads() const { return reloads_; }
  /// Nothing more is applied.
  void close() { closed_ = true; }

 private:
  void review(config::Configuration next, ReloadOptions options, const http::Reply& reply);
  void conclude(config::Configuration next, ReloadOptions options,
                const std::vector<std::string>& warnings, const http::Reply& reply);
  [[nodiscard]] Result<> check_outlets(const config::Configuration& next) const;
  /// The log and the port: both, or neither.
  Result<> reopen_outlets(const config::Configuration& next);
  void remove_leavings(const std::string& name, bool dry_run, const http::Reply& reply);
  void forget_old_history();

  Surroundings& around_;
  Supervisor& supervisor_;
  Logbook& logbook_;
  Scrubber& scrubber_;
  Port& port_;
  Notifier& notifier_;
  ConfigurationFile file_;
  config::Configuration configuration_;
  Leavings leavings_;
  Errands errands_;
  std::unique_ptr<Lane> lane_;
  Reloads reloads_;
  Timer retention_;
  std::string releasing_;
  bool closed_ = false;
};

}  // namespace sinkd
