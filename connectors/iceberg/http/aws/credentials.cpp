#include "connectors/iceberg/http/aws/credentials.hpp"

#include <fmt/core.h>

#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/aws/environment.hpp"
#include "connectors/iceberg/http/aws/issuers.hpp"
#include "connectors/iceberg/http/document.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::aws {
namespace {

constexpr int longest_chain_of_roles = 8;
constexpr auto how_to_give_keys =
    "Set `s3.access_key_id` and `s3.secret_access_key`, or AWS_ACCESS_KEY_ID and "
    "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";

Keys keys_in(const Profile& profile) {
  return {profile["aws_access_key_id"], profile["aws_secret_access_key"],
          profile["aws_session_token"]};
}

/// The setting by which it gets keys in a way that we lack. Empty if it has none.
std::string_view unsupported_setting(const Profile& profile) {
  for (const char* key :
       {"credential_process", "credential_source", "sso_session", "sso_start_url"}) {
    if (!profile[key].empty()) {
      return key;
    }
  }
  return "";
}

bool has_credentials(const Profile& profile) {
  return keys_in(profile).complete() || !profile["role_arn"].empty() ||
         !unsupported_setting(profile).empty();
}

Error no_keys_in(const Profile& profile) {
  if (const std::string_view setting = unsupported_setting(profile); !setting.empty()) {
    return lasting_error(
        fmt::format("the AWS profile '{}' gets its credentials by `{}`, which sinkd cannot do",
                    printable(profile.name()), setting),
        {how_to_give_keys});
  }
  return lasting_error(
      fmt::format("the AWS profile '{}' has no credentials", printable(profile.name())),
      {"Check the profile, and that sinkd's user may read AWS_SHARED_CREDENTIALS_FILE, or else "
       "~/.aws/credentials"});
}

Result<Keys> from_profile(const Profile& profile, Call& call, int depth = 0) {
  const Role role{profile["role_arn"], profile["role_session_name"], profile["external_id"]};
  // As the source of a role, a profile stands for its own keys, if it has any.
  if (keys_in(profile).complete() && (role.arn.empty() || depth > 0)) {
    return keys_in(profile);
  }
  if (const std::string file = profile["web_identity_token_file"]; !file.empty()) {
    return assume_role_with_web_identity(role, file, call);
  }
  const std::string source = profile["source_profile"];
  if (role.arn.empty() || source.empty() || depth == longest_chain_of_roles) {
    return fail(no_keys_in(profile));
  }
  const auto keys = from_profile(Profile(source), call, depth + 1);
  return keys ? assume_role(role, *keys, call) : keys;
}

Result<Keys> from_instance(Call& call) {
  const std::string none = "found no AWS credentials";
  if (document::says_true(variable("AWS_EC2_METADATA_DISABLED").c_str())) {
    return fail(lasting_error(none, {how_to_give_keys}));
  }
  auto keys = ask_instance_metadata(call);
  if (!keys) {
    keys.error().cause.insert(0, none + ", and ");
    keys.error().hints.emplace_back(how_to_give_keys);
  }
  return keys;
}

Result<Keys> find_keys(Call& call) {
  if (Keys keys{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                variable("AWS_SESSION_TOKEN")};
      keys.complete()) {
    return keys;
  }
  if (const std::string file = variable("AWS_WEB_IDENTITY_TOKEN_FILE"); !file.empty()) {
    const Role role{variable("AWS_ROLE_ARN"), variable("AWS_ROLE_SESSION_NAME")};
    return assume_role_with_web_identity(role, file, call);
  }
  if (const Profile profile = Profile::chosen();
      profile.name() != "default" || has_credentials(profile)) {
    return from_profile(profile, call);
  }
  return has_container_agent() ? ask_container_agent(call) : from_instance(call);
}

}  // namespace

std::shared_ptr<Credentials> make_credentials(const std::optional<Keys>& configured) {
  return std::make_shared<Credentials>([configured](Call& call) -> Result<Keys> {
    return configured ? *configured : find_keys(call);
  });
}

}  // namespace sinkd::iceberg::aws
