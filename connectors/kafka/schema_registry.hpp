#pragma once

#include <curl/curl.h>

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/formats/encoder.hpp"
#include "connectors/kafka/handles.hpp"
#include "connectors/kafka/settings.hpp"
#include "core/model/call.hpp"

namespace sinkd::kafka {

/// A client of Confluent's Schema Registry API. It connects only when it is asked something.
class SchemaRegistry {
 public:
  enum class Mode : std::uint8_t {
    registering,
    dry_run,  ///< Tests whether a new schema is compatible, and gives it no real id.
  };

  /// `connection` must outlive it.
  SchemaRegistry(const Connection& connection, Mode mode) : connection_(connection), mode_(mode) {}

  /// For the schemas of a table that goes to this topic. The arguments must outlive it.
  formats::Registrar registrar(const std::string& topic, const Table& table, Call& call);
  /// Empty if no schema has that id.
  Result<std::string> schema_of(std::uint32_t id, Call& call);

 private:
  struct Request {
    std::string subject;
    const std::string& schema;
    const Table& table;
  };
  struct Reply {
    long status = 0;
    std::string body;
  };

  Result<std::uint32_t> id_of(const Request& request, Call& call);
  Result<std::uint32_t> add(const Request& request, Call& call);
  Result<std::uint32_t> test(const Request& request, Call& call);
  Result<Reply> post(const std::string& path, const std::string& schema, Call& call);
  /// With no body, it is a GET.
  Result<Reply> send(const std::string& path, const std::string& body, Call& call);
  void connect();

  [[nodiscard]] Result<std::uint32_t> id_in(const Reply& reply, const Request& request) const;
  [[nodiscard]] Error unexpected(const Reply& reply, const Request& request) const;
  [[nodiscard]] Error incompatible(const Reply& reply, const Request& request) const;
  [[nodiscard]] const std::string& url() const { return connection_.schema_registry.value().url; }

  const Connection& connection_;
  Mode mode_;
  Handle<curl_slist, curl_slist_free_all> headers_;
  Handle<CURL, curl_easy_cleanup> curl_;
};

}  // namespace sinkd::kafka
