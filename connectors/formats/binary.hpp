#pragma once

#include <string>
#include <string_view>

// From the text forms of core/model/table.hpp to bytes, which replace those in `out`.
// Each says whether the text was one that it can convert.
namespace sinkd::formats {

/// The digits after the point, but for trailing zeros.
int least_scale(std::string_view decimal);

/// The number times ten to the `scale`, which must be whole: big-endian, in two's complement.
bool unscaled_bytes(std::string_view decimal, int scale, std::string& out);

bool bytes_of_hex(std::string_view hex, std::string& out);

/// The bits as a little-endian number, with no byte of zeros at its end.
bool bytes_of_bits(std::string_view bits, std::string& out);

/// A point in the "well-known binary" form of geometry.
void point_bytes(double x, double y, std::string& out);

}  // namespace sinkd::formats
