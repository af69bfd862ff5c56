#pragma once

#include <optional>
#include <string>

#include "connectors/iceberg/http/aws/signature.hpp"

// The services that hand out temporary keys.
namespace sinkd::iceberg::aws {

struct Role {
  std::string arn;
  std::string session_name;  ///< May be empty.
  std::string external_id;   ///< May be empty.
};

/// From STS, in return for other keys.
Result<Keys> assume_role(const Role& role, const Keys& keys, Call& call);
/// From STS, in return for the token in that file.
Result<Keys> assume_role_with_web_identity(const Role& role, const std::string& token_file,
                                           Call& call);

/// Whether the variables name an agent of ECS or EKS.
bool has_container_agent();
Result<Keys> ask_container_agent(Call& call);

/// EC2's, in version 2.
Result<Keys> ask_instance_metadata(Call& call);

}  // namespace sinkd::iceberg::aws
