#pragma once

#include "connectors/postgres/destination/route.hpp"
#include "connectors/postgres/destination/statements.hpp"

namespace sinkd::postgres::into {

/// Applies one effect to one table.
class Applier {
 public:
  /// `preamble` holds statements to run first. It is emptied once they are sent.
  Applier(Session& session, std::string& preamble, const Batch& batch, const Route& route,
          Call& call)
      : session_(session), preamble_(preamble), batch_(batch), route_(route), call_(call) {}

  /// If `cascades`, the effect is that of one row, which a foreign key may have changed already.
  Result<> apply(const Effect& effect, bool cascades);

  /// After a failure: whether it is the fault of some row, so that the others could go in.
  [[nodiscard]] bool blames_a_row() const;

 private:
  using Updates = std::vector<Update>;

  Result<> remove(const std::vector<Cells>& rows);
  Result<> update(const Updates& updates);
  /// The rows have the same values absent, and either all or none change their keys.
  Result<> upsert(const Updates& updates, const Lanes& lanes);
  Result<std::size_t> overwrite(const Updates& updates, const Lanes& lanes, const Lanes& old_key);
  Result<> copy(const std::vector<Addition>& rows);
  Result<bool> suits_binary(std::size_t rows, const Lanes& lanes);
  Result<> send_copy(const std::string& statement, std::string chunk,
                     const std::function<Result<bool>(std::string&)>& add_row);
  bool encode_binary(const Addition& row, const Lanes& lanes, std::string& out) const;
  Result<> encode(const Addition& row, const Lanes& lanes, std::string& out);

  /// Returns how many rows it changed. An empty statement changes none.
  Result<std::size_t> execute(const std::string& statement, const Names& arrays);
  template <typename Rows, typename Pick>
  void add_arrays(Names& arrays, const Rows& rows, Pick cells_of, const Lanes& lanes) const;
  [[nodiscard]] std::optional<std::string_view> value(const Route::Lane& lane, Cell cell) const;
  [[nodiscard]] Lanes lanes_where(const std::function<bool(const Route::Lane&)>& test) const;
  [[nodiscard]] std::string doing() const { return "write to " + route_.name.full(); }
  std::unexpected<Error> refuse(std::string cause, std::string hint);
  [[nodiscard]] std::string whole_rows_hint() const;

  Session& session_;
  std::string& preamble_;
  const Batch& batch_;
  const Route& route_;
  Call& call_;
  bool refused_ = false;
  std::string repaired_;
};

}  // namespace sinkd::postgres::into
