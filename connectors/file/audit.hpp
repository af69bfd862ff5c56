#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/file/file_set.hpp"
#include "core/model/source.hpp"

namespace sinkd::file {

/// What is known of the destination's progress.
enum class Phase : std::uint8_t {
  unopened,  ///< Nothing.
  open,      ///< All, but for the commits on their way.
  closed,    ///< It may be ahead of the last acknowledgement.
};

/// Goes over the generations after a scan: reports what has been lost, and forgets what is over.
std::vector<Loss> settle_accounts(Ledger& ledger, FileSet& files, const Listing& listing,
                                  Phase phase, Instant now);

/// What cannot be read.
struct Troubles {
  std::vector<Error> obstacles;
  std::vector<std::string> warnings;

  /// The first obstacle, and how many there are.
  [[nodiscard]] std::optional<Error> obstacle() const;
};

Troubles find_troubles(Ledger& ledger, FileSet& files, const Listing& listing, Instant now);

}  // namespace sinkd::file
