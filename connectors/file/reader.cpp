#include "connectors/file/reader.hpp"

#include <algorithm>
#include <ranges>

#include "connectors/file/turn.hpp"

namespace sinkd::file {
namespace {

bool has_unread_archive(const Lineage& lineage) {
  return std::ranges::any_of(lineage.generations, [](const auto& generation) {
    return generation->entry.position.offset < generation->length() &&
           generation->exhausted < generation->length() && generation->file().compressed();
  });
}

}  // namespace

void Reader::fill(RowWriter& rows, Instant now, Call& call) {
  while (!ledger_->agenda().empty() && !rows.full() && !call.stopped()) {
    serve(ledger_->agenda().take(), rows, now, call);
    call.moved("reading files");
  }
}

void Reader::serve(const std::string& path, RowWriter& rows, Instant now, Call& call) {
  Agenda& agenda = ledger_->agenda();
  if (unpacking_ == path) {
    unpacking_.clear();
  }
  const Lineage* lineage = ledger_->find(path);
  if (lineage == nullptr) {
    return;
  }
  if (!unpacking_.empty() && has_unread_archive(*lineage)) {
    agenda.add(path);
    return;
  }
  if (!refresh(path, *lineage, now)) {
    return;  // Settling its family puts it back on the agenda.
  }
  rows.begin_log(path);
  const Turn::Outcome outcome = Turn(*shape_, *ledger_, *files_, rows, now, call).take(*lineage);
  rows.end_log();
  if (outcome.more) {
    agenda.add(path);
    unpacking_ = has_unread_archive(*lineage) ? path : unpacking_;
  } else if (outcome.alarm) {
    agenda.add_at(path, *outcome.alarm);
  }
}

/// Newest first: a writer that has moved on to a new file has then finished with the old ones.
/// Returns whether it is known what each file is.
bool Reader::refresh(const std::string& path, const Lineage& lineage, Instant now) {
  const auto family = files_->family(path);
  std::vector<Carrier*> carriers(family.rbegin(), family.rend());
  for (const auto& generation : std::views::reverse(lineage.generations)) {
    std::ranges::copy_if(generation->carriers, std::back_inserter(carriers),
                         [&](const Carrier* each) { return each->file.name().family != path; });
  }
  bool settled = !files_->unsettled().contains(path);
  for (Carrier* carrier : carriers) {
    if (settled && !carrier->file.compressed()) {
      files_->refresh(*carrier, now);
    }
    settled = settled && !files_->unsettled().contains(carrier->file.name().family);
  }
  return settled;
}

}  // namespace sinkd::file
