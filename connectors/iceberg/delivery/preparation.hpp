#pragma once

#include "connectors/iceberg/delivery/control.hpp"
#include "connectors/iceberg/delivery/fitting.hpp"
#include "connectors/iceberg/delivery/target.hpp"

namespace sinkd::iceberg {

/// Gets the table ready for one shape of a source's rows. It serves one call.
class Preparation {
 public:
  Preparation(Session& session, const Settings& settings, TableRef source, Call& call);

  /// Tests what `run` would, and changes nothing.
  Result<> rehearse(const Progress& defined);
  /// Creates or alters the table, and adds what there is to remember to `delta`.
  Result<std::unique_ptr<Target>> run(Control& control, Spool& spool, const Progress& defined,
                                      Delta& delta);

 private:
  struct Design {
    Fitting fitting;
    Spec spec;
  };

  [[nodiscard]] Result<> require_fit_source() const;
  Result<> look_up(const Progress& defined);
  Result<> finish_last_commit(Control& control);
  /// Whether it has rows.
  [[nodiscard]] Result<bool> admit_contents() const;
  [[nodiscard]] Result<Design> design() const;
  Result<> create();
  Result<Design> alter(const Control& control);

  Session& session_;
  const Settings& settings_;
  TableRef source_;
  Call& call_;
  Settings::Placement placement_;
  formats::FlatShape shape_;
  std::optional<Memory> memory_;
  std::optional<Head> head_;
};

}  // namespace sinkd::iceberg
