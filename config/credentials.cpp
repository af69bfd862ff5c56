#include "config/credentials.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "config/variables.hpp"
#include "core/model/sandbox.hpp"

namespace sinkd::config {
namespace {

namespace fs = std::filesystem;

constexpr auto store = "/etc/credstore";
constexpr auto daemons_copies = "/run/credentials/sinkd.service";

}  // namespace

bool is_credential_name(std::string_view name) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && is_letter(name.front()) &&
         std::ranges::all_of(name, [&](char c) { return is_letter(c) || c == '.' || c == '-'; });
}

fs::path credential_path(const std::string& name) {
  if (const auto folder = environment_variable(credentials_variable)) {
    return fs::path(*folder) / name;
  }
  std::error_code unreadable;
  const bool by_hand = Sandbox::of_this_process().unit().empty();
  const bool stored = by_hand && fs::exists(fs::path(store) / name, unreadable);
  return fs::path(stored ? store : daemons_copies) / name;
}

std::optional<std::string> credentials_folder_by_hand() {
  for (const char* folder : {store, daemons_copies}) {
    if (Sandbox::of_this_process().unit().empty() && access(folder, X_OK) == 0) {
      return folder;
    }
  }
  return std::nullopt;
}

bool is_among_credentials(const fs::path& path) {
  return path.native().starts_with("/run/credentials/");
}

std::string how_to_get_credential(std::string_view name) {
  const Sandbox sandbox = Sandbox::of_this_process();
  if (sandbox.unit().empty()) {
    return fmt::format(
        "outside the service, only root reads ${{credential:{1}}}, from {0}/{1} or from the "
        "running daemon; `sinkd check --offline` needs no secrets",
        store, name);
  }
  return fmt::format("to use ${{credential:{1}}}, put the secret in {0}/{1}, {2}", store, name,
                     sandbox.drop_in({fmt::format("LoadCredential={}", name)}));
}

}  // namespace sinkd::config
