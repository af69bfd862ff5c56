#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sinkd::config {

// A credential is a secret that systemd hands to a unit: `LoadCredential=` in systemd.exec(5).

inline constexpr auto credentials_variable = "CREDENTIALS_DIRECTORY";

bool is_credential_name(std::string_view name);

/// Where this process finds it. With no unit to hand it over, as in root's shell, that is where
/// systemd would look, or else the running daemon's copy.
std::filesystem::path credential_path(const std::string& name);

/// What stands for `credentials_variable` in root's shell. Nothing in a unit, or for another user.
std::optional<std::string> credentials_folder_by_hand();

/// Whether the path is in some unit's folder of credentials.
bool is_among_credentials(const std::filesystem::path& path);

/// What to do about a credential that this process does not have, as a clause.
std::string how_to_get_credential(std::string_view name);

}  // namespace sinkd::config
