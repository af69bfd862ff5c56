#include "core/lifecycle/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <tuple>

namespace sinkd {
namespace {

using Member = Offers::value_type;

bool is_elder(const Member& one, const Member& other) {
  return std::tie(one.second.since, one.first) < std::tie(other.second.since, other.first);
}

/// Sinks first, so that they spread evenly however many idle streams there are.
std::vector<std::string> jobs_of(const Offers& members) {
  std::vector<std::string> jobs;
  std::set<std::string> seen;
  for (const bool streams : {false, true}) {
    for (const Offer& offer : std::views::values(members)) {
      for (const auto& [name, job] : offer.jobs) {
        if (job.is_stream == streams && seen.insert(name).second) {
          jobs.push_back(name);
        }
      }
    }
  }
  return jobs;
}

/// Each member's first replica comes before any second one, so that jobs spread over hosts.
std::vector<Place> options_for(const std::string& job, const Offers& members) {
  std::multimap<std::size_t, Place> ranked;
  std::vector<Place> without_replica;
  for (const auto& [member, offer] : members) {
    if (offer.jobs.contains(job)) {
      without_replica.push_back({.member = member});
      for (std::size_t rank = 0; rank < offer.replicas.size(); ++rank) {
        ranked.emplace(rank, Place{.member = member, .replica = offer.replicas[rank]});
      }
    }
  }
  const auto places = std::views::values(ranked);
  return ranked.empty() ? without_replica : std::vector(places.begin(), places.end());
}

bool is_among(const Place& place, const std::vector<Place>& options) {
  return std::ranges::any_of(options, [&](const Place& option) {
    return option.member == place.member && option.replica == place.replica;
  });
}

}  // namespace

bool is_superseded(const Offer& offer, const Offers& offers) {
  return std::ranges::any_of(std::views::values(offers), [&](const Offer& other) {
    return other.home == offer.home && other.since > offer.since;
  });
}

Offers admitted(const Offers& offers) {
  Offers members;
  for (const Member& member : offers) {
    const auto has_its_name = [&](const Member& other) {
      return other.second.node == member.second.node && is_elder(other, member) &&
             !is_superseded(other.second, offers);
    };
    if (!is_superseded(member.second, offers) && std::ranges::none_of(offers, has_its_name)) {
      members.insert(member);
    }
  }
  return members;
}

std::string leader_among(const Offers& offers, const Roll& roll) {
  const Member* eldest = nullptr;
  for (const Member& member : offers) {
    if (roll.contains(member.first) && !is_superseded(member.second, offers) &&
        (eldest == nullptr || is_elder(member, *eldest))) {
      eldest = &member;
    }
  }
  return eldest != nullptr ? eldest->first : "";
}

std::map<std::string, std::optional<Place>> moves(const Offers& members, const Places& places,
                                                  const std::map<std::string, Past>& pasts) {
  const auto entry_at = [&](const std::string& job, const Place& place) {
    return members.at(place.member).jobs.at(job).fingerprint;
  };
  const auto is_untried = [&](const std::string& job, const Place& place) {
    return pasts.contains(job) && pasts.at(job).fingerprint != entry_at(job, place);
  };
  const auto may_stay = [&](const std::string& job, const Place& place) {
    const std::vector<Place> options = options_for(job, members);
    return is_among(place, options) &&
           (!is_untried(job, place) || pasts.at(job).failed_with != entry_at(job, place) ||
            std::ranges::all_of(options, std::bind_front(is_untried, job)));
  };
  std::map<std::string, std::optional<Place>> changes;
  std::set<std::string> staying;
  std::map<std::string, int> load;
  for (const auto& [job, place] : places) {
    if (may_stay(job, place)) {
      staying.insert(job);
      ++load[place.replica];
    } else {
      changes[job] = std::nullopt;
    }
  }
  for (const std::string& job : jobs_of(members)) {
    if (staying.contains(job)) {
      continue;
    }
    const auto cost = [&](const Place& option) {
      return std::tuple(members.at(option.member).is_leaving, is_untried(job, option),
                        load[option.replica]);
    };
    const Place best = std::ranges::min(options_for(job, members), {}, cost);
    ++load[best.replica];
    changes[job] = best;
  }
  return changes;
}

std::vector<std::string> disagreements_on(const std::string& job, const Offer& own,
                                          const Offers& members) {
  std::map<std::string_view, std::vector<std::string_view>> nodes;
  const auto ours = own.jobs.find(job);
  for (const Offer& other : std::views::values(members)) {
    if (other.node == own.node || other.is_leaving || own.is_leaving) {
      continue;
    }
    const auto theirs = other.jobs.find(job);
    if (theirs == other.jobs.end()) {
      if (ours != own.jobs.end()) {
        nodes["is missing on"].push_back(other.node);
      }
    } else if (ours == own.jobs.end()) {
      nodes["is missing here, but not on"].push_back(other.node);
    } else if (theirs->second != ours->second) {
      nodes["has other settings on"].push_back(other.node);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(nodes.size());
  for (const auto& [how, names] : nodes) {
    lines.push_back(fmt::format("the members' configurations differ: '{}' {} node {}", job, how,
                                fmt::join(names, ", ")));
  }
  return lines;
}

}  // namespace sinkd
