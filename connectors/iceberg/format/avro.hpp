#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

// Avro's container files, as far as manifests need them. Apache's C library drops field ids and
// header keys, so it is of no use here. What reads throws on malformed bytes.
namespace sinkd::iceberg::avro {

using Header = std::map<std::string, std::string>;

// An int is written as a long, and a string as bytes. An optional value follows the long 1.
void put_long(std::string& out, std::int64_t value);
void put_bytes(std::string& out, std::string_view bytes);
inline void put_null(std::string& out) {
  put_long(out, 0);
}
inline std::string& put_present(std::string& out) {
  put_long(out, 1);
  return out;
}
/// `items` are encoded already.
void put_array(std::string& out, std::size_t count, std::string_view items);

std::int64_t take_long(std::string_view& in);
std::string_view take_bytes(std::string_view& in);

/// `records` are encoded already.
std::string file_of(const boost::json::value& schema, Header header, std::size_t count,
                    std::string_view records);

/// Gives each record as an object whose keys are its fields' ids, or else their names. Bytes come
/// as strings. Returns the header.
Header read_file(std::string_view file, const std::function<void(const boost::json::value&)>& take);

}  // namespace sinkd::iceberg::avro
