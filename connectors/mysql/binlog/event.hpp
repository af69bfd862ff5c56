#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "connectors/mysql/errors.hpp"

namespace sinkd::mysql {

enum class EventType : std::uint8_t {
  query = 2,
  rotate = 4,
  format = 15,
  xid = 16,
  load_query = 18,
  table_map = 19,
  insert_v1 = 23,
  update_v1 = 24,
  delete_v1 = 25,
  incident = 26,
  heartbeat = 27,
  insert = 30,
  update = 31,
  remove = 32,
  gtid = 33,
  anonymous_gtid = 34,
  xa_prepare = 38,
  partial_update = 39,
  payload = 40,
  tagged_gtid = 42,
  mariadb_gtid = 162,
  compressed_query = 165,
  compressed_insert_v1 = 166,
  compressed_delete = 171,
};

struct Event {
  static constexpr std::size_t header_size = 19;

  /// Of a whole event. It tests the checksum, if there is one.
  static Result<Event> parse(std::string_view bytes, bool has_checksum);

  /// It says nothing that changes a row, or that the events around it do not say too.
  [[nodiscard]] bool is_aside() const;

  EventType type{};
  std::uint32_t seconds = 0;
  std::uint32_t server_id = 0;
  std::uint32_t size = 0;
  std::uint32_t end = 0;  ///< The low bits of its end in the file; 0 if it has none, or hides it.
  std::uint16_t flags = 0;
  std::string_view body;
};

Error damaged(std::string_view what);

/// MariaDB's compressed part of an event.
Result<std::string> inflate(std::string_view bytes);

/// Gives each of the events in MySQL's compressed transaction to `take`, holding one at a time.
Result<> unpack_payload(std::string_view body, const std::function<Result<>(const Event&)>& take);

}  // namespace sinkd::mysql
