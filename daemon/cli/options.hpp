#pragma once

#include <optional>
#include <string>

namespace sinkd::cli {

/// All that the command line can say. Each command reads its own part.
struct Options {
  std::optional<std::string> configuration;
  std::optional<std::string> state_dir;
  bool json = false;

  std::optional<std::string> name;
  std::optional<std::string> table;
  bool yes = false;
  bool offline = false;
  bool dry_run = false;
  bool no_check = false;
  bool check = false;
  bool from_now = false;
  bool fresh = false;
  bool follow = false;
  bool watch = false;
  std::optional<std::string> since;
  std::string level = "debug";
  std::string query;
  std::string query_timeout = "10s";
  std::string goal;
  std::string timeout = "60s";
  std::size_t limit = 100;
  int replicas = 0;
};

}  // namespace sinkd::cli
