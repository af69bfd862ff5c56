#pragma once

#include <filesystem>
#include <memory>

#include "core/model/error.hpp"

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming)
}

namespace sinkd::http {

/// A server's certificate and key. Null is no TLS.
using Tls = std::shared_ptr<boost::asio::ssl::context>;

/// From PEM files.
Result<Tls> load_tls(const std::filesystem::path& certificate, const std::filesystem::path& key);

}  // namespace sinkd::http
