#pragma once

#include <memory>
#include <optional>

#include "connectors/iceberg/http/aws/signature.hpp"
#include "connectors/iceberg/http/renewing.hpp"

namespace sinkd::iceberg::aws {

using Credentials = http::Renewing<Keys>;

/// The configured keys, if there are any. Or else those of the first source that is set up, of:
/// variables, web identity, the chosen profile, the container's agent, instance metadata. If that
/// one fails, so does this: the next would be someone else.
std::shared_ptr<Credentials> make_credentials(const std::optional<Keys>& configured);

}  // namespace sinkd::iceberg::aws
