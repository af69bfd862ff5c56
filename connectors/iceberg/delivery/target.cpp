#include "connectors/iceberg/delivery/target.hpp"

#include "connectors/iceberg/delivery/fitting.hpp"
#include "connectors/iceberg/delivery/publish.hpp"
#include "connectors/iceberg/format/random.hpp"
#include "connectors/iceberg/table/contents.hpp"
#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {

Target::Target(const Head& head, Spool& spool, Layout layout)
    : name_(head.name()),
      uuid_(head.table().uuid),
      folder_(head.folder()),
      spool_(spool),
      layout_(std::move(layout)) {}

void Target::begin(bool truncates) {
  begins_ = true;
  parcel().truncates = truncates;
}

void Target::fill(Fills fills) {
  parcel().fills = std::move(fills);
}

Staging& Target::staging() {
  if (!staging_) {
    parcel();
    staging_ = (layout_.upserts ? make_upserter : make_appender)(layout_, folder_, spool_);
  }
  return *staging_;
}

Result<> Target::unload(std::size_t of_all, Call& call) {
  return staging_ ? staging_->unload(of_all, call) : Result<>();
}

Result<Head> Target::inspect(Session& session, const Receipt* last, Call& call) {
  Result<Head> head = Head::load(session, name_, uuid_, call);
  Result<> fine = head ? Result<>() : fail(head.error());
  fine = fine && !begins_ ? publish(*head, *last) : fine;
  fine = fine && !begins_ ? refuse_equality_deletes(*head) : fine;
  if (!fine) {
    return fail(fine.error());
  }
  // The next attempt fits the table afresh, and tells more if that fails.
  if (const Field* const misfit = first_misfit(layout_.fields, head->table().schema)) {
    return fail(
        passing_error(fmt::format("someone has dropped or required the column '{}' of table '{}'",
                                  printable(misfit->column.name), printable(name_.text())),
                      {"Add a dropped column again, and make a required one optional."}));
  }
  if (layout_.follows_spec && !staging_) {
    layout_.spec = head->table().spec();
  }
  return head;
}

Result<Receipt> Target::seal(const Head& head, const Receipt* last) {
  Call& call = head.call();
  Receipt receipt{.table = name_,
                  .uuid = uuid_,
                  .snapshot = random_id(),
                  .follows = {Marker::of(head).snapshot},
                  .begins = std::exchange(begins_, false),
                  .parcel = folder_.new_manifest(),
                  .spec_id = layout_.spec.id};
  // A writer from before a reset may yet publish what this one has given up.
  if (last != nullptr && last->snapshot != receipt.follows.front()) {
    receipt.follows.push_back(last->snapshot);
  }
  Parcel sealed = std::move(parcel());
  parcel_.reset();
  sealed.copies_on_write = layout_.copies_on_write;
  Result<> done = staging_ ? std::exchange(staging_, nullptr)->seal(sealed, call) : Result<>();
  done =
      done ? folder_.storage().write(receipt.parcel, sealed.bytes(head.table(), layout_.spec), call)
           : done;
  done = done ? folder_.storage().sync(call) : done;
  return done ? Result<Receipt>(std::move(receipt)) : fail(done.error());
}

}  // namespace sinkd::iceberg
