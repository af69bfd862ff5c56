#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/forum.hpp"

// Who belongs to a cluster of several daemons, and which of them gets each job.

namespace sinkd {

/// What one run of one daemon brings to a cluster.
struct Offer {
  struct Job {
    std::string fingerprint;
    bool is_stream = false;

    bool operator==(const Job&) const = default;
  };

  std::string node;
  std::string description;  ///< For people.
  std::string home;         ///< Two daemons with the same cannot both be alive.
  WallTime since;
  std::vector<std::string> replicas;
  std::map<std::string, Job> jobs;
  bool is_leaving = false;  ///< It takes its jobs out one by one, as each has ended.
};

/// By member.
using Offers = std::map<std::string, Offer>;

/// The member that keeps a job, and so speaks for it, even while it is paused.
struct Place {
  std::string member;
  std::string replica;  ///< Empty if no member that has the job has one.
  std::uint64_t epoch = 0;
};

/// By job.
using Places = std::map<std::string, Place>;

/// How a job has fared.
struct Past {
  std::string fingerprint;  ///< Of the entry with which it last opened.
  std::string failed_with;  ///< That of one with which it has failed since.
};

/// A later run of a daemon has its state folder.
bool is_superseded(const Offer& offer, const Offers& offers);

/// Of those that have one node name, only the eldest.
Offers admitted(const Offers& offers);

/// The eldest on the roll; empty if there is none.
std::string leader_among(const Offers& offers, const Roll& roll);

/// The places that must change, with no epoch; none for a job that no member has. A job stays where
/// it is while it can, unless it fails there with an untried entry that another member does not
/// share. Otherwise it goes to the replica with the fewest jobs, if possible on a member with the
/// tried one.
std::map<std::string, std::optional<Place>> moves(const Offers& members, const Places& places,
                                                  const std::map<std::string, Past>& pasts);

/// How the other members' configurations of a job differ from this one's, in words.
std::vector<std::string> disagreements_on(const std::string& job, const Offer& own,
                                          const Offers& members);

}  // namespace sinkd
