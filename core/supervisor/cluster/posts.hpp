#pragma once

#include <cstdint>
#include <string_view>

#include "core/lifecycle/roster.hpp"
#include "core/model/error.hpp"
#include "core/supervisor/standing.hpp"

// What members post, and its stored form: a key of KIND/NAME, and a JSON object.

namespace sinkd {

/// By progress key: see Intent::witnesses.
struct Witness {
  std::uint64_t generation = 0;
};

/// A user's command, on its way to a job's keeper. Named MEMBER/NUMBER, as is its answer.
struct Ask {
  std::string job;
  std::uint64_t epoch = 0;  ///< Only the keeper that has this one may act on it.
  std::string text;
};

struct Answer {
  std::string text;
};

template <typename Content>
inline constexpr std::string_view kind_of{};
template <>
inline constexpr std::string_view kind_of<Offer> = "member/";
template <>
inline constexpr std::string_view kind_of<Place> = "place/";
template <>
inline constexpr std::string_view kind_of<Standing> = "job/";
template <>
inline constexpr std::string_view kind_of<Witness> = "witness/";
template <>
inline constexpr std::string_view kind_of<Ask> = "ask/";
template <>
inline constexpr std::string_view kind_of<Answer> = "answer/";

inline constexpr std::uint64_t posts_version = 1;

enum class Unreadable : std::uint8_t { garbled, newer };

template <typename Content>
Post post_of(const std::string& name, const Content& content);

template <typename Content>
Post removal_of(const std::string& name) {
  return {.key = std::string(kind_of<Content>) + name};
}

/// A field that is missing keeps its default, and one that is unknown is passed over.
template <typename Content>
std::expected<Content, Unreadable> content_of(std::string_view value);

}  // namespace sinkd
