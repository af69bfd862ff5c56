#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace sinkd {

struct Volume {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  Volume& operator+=(const Volume& more) {
    messages += more.messages;
    bytes += more.bytes;
    return *this;
  }
  bool operator==(const Volume&) const = default;
};

/// The events of a stream's run, and the bytes that they came to, by the table's full name.
using Tally = std::map<std::string, Volume>;

inline std::uint64_t events_in(const Tally& tally) {
  std::uint64_t events = 0;
  for (const auto& [table, volume] : tally) {
    events += volume.messages;
  }
  return events;
}

}  // namespace sinkd
