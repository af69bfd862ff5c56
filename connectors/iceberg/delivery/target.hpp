#pragma once

#include "connectors/iceberg/delivery/staging.hpp"

namespace sinkd::iceberg {

/// A table that is ready for one shape of rows, with all that is staged for it.
class Target {
 public:
  Target(const Head& head, Spool& spool, Layout layout);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  [[nodiscard]] const Identifier& name() const { return name_; }

  /// With the next commit the job makes its mark on the table, even if no row comes.
  void begin(bool truncates);
  void fill(Fills fills);
  Staging& staging();

  [[nodiscard]] bool begins() const { return begins_; }
  [[nodiscard]] bool has_staged() const { return parcel_.has_value(); }
  [[nodiscard]] Weight weight() const { return staging_ ? staging_->weight() : Weight(); }
  Result<> unload(std::size_t of_all, Call& call);

  /// Fails unless it is the same table, has the last commit, and can take the next.
  Result<Head> inspect(Session& session, const Receipt* last, Call& call);
  /// Makes all that is staged durable, as a parcel.
  Result<Receipt> seal(const Head& head, const Receipt* last);

 private:
  Parcel& parcel() { return parcel_ ? *parcel_ : parcel_.emplace(); }

  Identifier name_;
  std::string uuid_;
  Folder folder_;
  Spool& spool_;
  Layout layout_;
  bool begins_ = false;
  std::optional<Parcel> parcel_;
  std::unique_ptr<Staging> staging_;
};

}  // namespace sinkd::iceberg
