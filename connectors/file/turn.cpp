#include "connectors/file/turn.hpp"

#include <algorithm>
#include <limits>

namespace sinkd::file {
namespace {

/// How long a rotated file's unterminated line waits if nothing shows that its writer has moved on.
constexpr Duration abandon_time = std::chrono::seconds(20);
/// How long a load gives a writer to finish the record that it is in the middle of.
constexpr Duration last_call = std::chrono::seconds(1);
constexpr Duration retry_pause(200);
/// So many NULs in a row are taken for the end of what a preallocated file has.
constexpr std::size_t blank_stretch = std::size_t{16} * 1024;
/// A runtime cuts its lines at 16 KiB unless told otherwise.
constexpr std::size_t longest_container_line = std::size_t{2} * 1024 * 1024;

std::size_t line_limit(const Shape& shape) {
  return shape.from_containers() ? std::max(longest_container_line, shape.max_line * 2)
                                 : shape.max_line;
}

/// How far reading may get ahead of an open record, which every turn reads again.
std::size_t longest_hold(const Shape& shape) {
  return std::max(longest_container_line, shape.max_line * 8);
}

/// When its last line no longer waits for an LF. Never, for the file that is being written.
std::optional<Instant> finishing_time(const Generation& generation, bool superseded) {
  const LogFile& file = generation.file();
  if (file.compressed()) {
    return file.damaged() || file.needs_survey() ? std::nullopt : std::optional(Instant());
  }
  if (generation.end.offset > 0) {
    return std::min(file.quiet_since(), generation.end.noted) + last_call;
  }
  if (superseded || file.status().deleted) {
    return file.quiet_since() + settle_time;
  }
  return generation.live() ? std::nullopt : std::optional(file.quiet_since() + abandon_time);
}

/// A writer that sets its file's size in advance fills in the NULs later.
bool is_preallocated(const LogFile& file) {
  static const std::uint64_t blank = hash_of(std::string(Fingerprint::sample_size, '\0'));
  return file.content().tail == blank && !file.compressed();
}

/// Just after the last LF within the first `length` bytes.
std::optional<std::uint64_t> line_start(LogFile& file, std::uint64_t length, Call& call) {
  std::string buffer;
  for (std::size_t step = Fingerprint::sample_size; length > 0;) {
    buffer.resize(std::min<std::uint64_t>(length, step));
    length -= buffer.size();
    if (!file.read(length, buffer, call)) {
      return std::nullopt;
    }
    if (const std::size_t newline = buffer.rfind('\n'); newline != std::string::npos) {
      return length + newline + 1;
    }
    step = std::min(step * 2, longest_container_line);
    call.moved("looking for the end of a file");
  }
  return 0;
}

}  // namespace

bool skip(Generation& generation, std::uint64_t length, Ledger& ledger, Instant now, Call& call) {
  LogFile& file = generation.file();
  length = std::min(length, file.length());
  const bool finished =
      file.compressed() || (length == file.length() &&
                            finishing_time(generation, false).value_or(Instant::max()) <= now);
  const auto start = finished ? file.length() : line_start(file, length, call);
  const auto seen = start ? file.fingerprint(*start) : std::nullopt;
  if (!seen) {
    return false;
  }
  generation.ignored = std::min(generation.ignored, *start);
  if (*start > 0) {
    ledger.christen(generation, seen->tail);
    generation.entry.seen = *seen;
    generation.entry.position = {.offset = *start};
    ledger.save(generation);
  }
  return true;
}

Turn::Outcome Turn::take(const Lineage& lineage) && {
  std::vector<Generation*> carried;
  for (const auto& generation : lineage.generations) {
    if (!generation->orphan() && !beyond_bounds(*generation)) {
      carried.push_back(generation.get());
    }
  }
  // Channels are ahead only while lines are being joined, but `parse` may have been edited since.
  const auto runs_ahead = [](const Generation* generation) {
    return std::ranges::max(generation->entry.position.ahead) > 0;
  };
  if (shape_->multiline || shape_->from_containers() || std::ranges::any_of(carried, runs_ahead)) {
    assembler_.emplace(*shape_, *rows_);
  }
  for (std::size_t index = 0; index < carried.size(); ++index) {
    if (!visit(*carried[index], index + 1 < carried.size() ? carried[index + 1] : nullptr)) {
      break;
    }
  }
  save();
  return outcome_;
}

bool Turn::beyond_bounds(const Generation& generation) const {
  return shape_->bounded && generation.read_to_its_end();
}

bool Turn::has_unread(const Generation& generation) const {
  return generation.entry.position.offset < generation.length() && !beyond_bounds(generation);
}

bool Turn::visit(Generation& generation, const Generation* successor) {
  if (!generation.begun() && generation.ignored > 0) {
    rows_->charge(sizeof(Entry));
    if (!skip(generation, generation.ignored, *ledger_, now_, *call_)) {
      set_alarm(now_ + retry_pause);
      return false;
    }
  }
  const auto finishes = finishing_time(generation, successor != nullptr);
  const bool finished = finishes && *finishes <= now_;
  const bool unread = has_unread(generation);
  if (unread) {
    visits_.push_back({.generation = &generation, .before = generation.entry});
    if (!read_on(generation, finished)) {
      return false;
    }
    generation.file().rest();
  }
  if (finishes && !finished && unread) {
    set_alarm(*finishes);
  }
  return at_end(generation, successor, finished);
}

bool Turn::at_end(Generation& generation, const Generation* successor, bool finished) {
  // A half-written line comes before the next file's lines, unless its writer takes too long.
  if (successor != nullptr && has_unread(generation) && now_ < successor->found + settle_time) {
    set_alarm(successor->found + settle_time);
    return false;
  }
  std::optional<Instant> due;
  if (assembler_) {
    if (successor != nullptr) {
      assembler_->end_whole();  // A runtime may put the rest of a line in the next file.
    } else if (finished) {
      end_with_file(generation.file());
    } else {
      due = assembler_->end_overdue(generation.last_lines, generation.file().quiet_since(), now_);
    }
    if (rows_->full()) {
      outcome_.more = true;
      return false;
    }
  }
  if (due) {
    set_alarm(*due);
  }
  // A record that is about to time out is worth waiting for.
  if (!due || *due > now_ + settle_time) {
    generation.exhausted = generation.length();
  }
  return true;
}

/// An archive is finished at once, but the rest of its last line may be in a file yet to come.
void Turn::end_with_file(const LogFile& file) {
  const Instant abandoned = file.quiet_since() + abandon_time;
  if (file.compressed() && now_ < abandoned && !shape_->bounded) {
    assembler_->end_whole();
    set_alarm(abandoned);
  } else {
    assembler_->end_all();
  }
}

/// Returns whether it got to the end.
bool Turn::read_on(Generation& generation, bool finished) {
  const Position& position = generation.entry.position;
  std::optional length = generation.length();
  if (!finished && !rows_->full() && is_preallocated(generation.file())) {
    length = written_length(generation);
    set_alarm(now_ + retry_pause);  // Its size does not tell of a write.
  }
  const auto excerpt =
      rows_->full() || !length ? std::nullopt : load_a_line_or_more(generation, *length);
  if (!excerpt) {
    outcome_.more = rows_->full() || call_->stopped();
    set_alarm(now_ + retry_pause);
    return false;
  }
  const bool to_the_end = excerpt->end() == length;
  const Beyond after_the_end = finished ? Beyond::nothing : Beyond::nothing_yet;
  split(generation, *excerpt, to_the_end ? after_the_end : Beyond::more);
  if (assembler_) {
    assembler_->end_held_back(position,
                              position.offset - std::min(position.offset, longest_hold(*shape_)));
  }
  outcome_.more = !beyond_bounds(generation) &&
                  (!to_the_end || (rows_->full() && position.offset < excerpt->end()));
  if (outcome_.more) {
    rows_->fill_up();
  }
  return !outcome_.more;
}

/// Where the NULs at the end of a preallocated file start, or its length if that is beyond this
/// turn's reach. They are searched through once for each size that the file has.
std::optional<std::uint64_t> Turn::written_length(Generation& generation) {
  const std::uint64_t length = generation.length();
  const bool searched = generation.exhausted == length;
  std::uint64_t written = std::min(length, generation.entry.seen.length);
  const std::uint64_t reach =
      written + rows_->appetite() + (2 * (line_limit(*shape_) + Fingerprint::sample_size));
  std::string buffer;
  for (std::uint64_t at = written; at < length && written <= reach; at += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(blank_stretch, length - at));
    if (call_->stopped() || !generation.file().read(at, buffer, *call_)) {
      return std::nullopt;
    }
    if (const std::size_t last = buffer.find_last_not_of('\0'); last != std::string::npos) {
      written = at + last + 1;
    } else if (searched) {
      break;
    }
    call_->moved("looking for the end of a file");
  }
  return written > reach ? length : written;
}

/// Enough to fill the batch, and beyond what has been seen at least one line or piece.
std::optional<Excerpt> Turn::load_a_line_or_more(Generation& generation, std::uint64_t length) {
  const std::uint64_t seen = generation.entry.seen.length;
  for (std::size_t fresh_bytes = rows_->appetite();; fresh_bytes *= 2) {
    const auto excerpt = load(generation, std::min(length, seen + fresh_bytes));
    if (!excerpt || excerpt->end() == length ||
        fresh_bytes > line_limit(*shape_) + Fingerprint::sample_size ||
        excerpt->bytes.substr(seen - excerpt->start).contains('\n')) {
      return excerpt;
    }
    if (!assembler_) {
      rows_->take_back(excerpt->bytes.size());
    }
  }
}

/// From before the position.
std::optional<Excerpt> Turn::load(Generation& generation, std::uint64_t end) {
  const Entry& entry = generation.entry;
  LogFile& file = generation.file();
  const std::uint64_t start = Fingerprint::sample_start(entry.position.offset);
  const std::size_t size = end - start;
  if (assembler_) {
    scratch_.resize(size);
  }
  const std::span<char> buffer = assembler_ ? std::span(scratch_) : rows_->lend(size);
  if (!file.read(start, buffer, *call_)) {
    return std::nullopt;
  }
  const Excerpt excerpt{.start = start, .bytes = {buffer.data(), buffer.size()}};
  if (excerpt.end() >= entry.seen.length && !entry.seen.ends_in(excerpt)) {
    const auto carrier =
        std::ranges::find(generation.carriers, &file, [](Carrier* each) { return &each->file; });
    files_->disown(**carrier, Generation::Fate::unknown);
    return std::nullopt;
  }
  return excerpt;
}

void Turn::split(Generation& generation, const Excerpt& excerpt, Beyond beyond) {
  Entry& entry = generation.entry;
  if (generation.id.empty()) {
    const std::string_view head = excerpt.bytes.substr(0, Fingerprint::sample_size);
    ledger_->christen(generation, hash_of(head.substr(0, head.find('\n'))));
  }
  const std::uint32_t origin = rows_->add_origin(generation.id);
  LineSplitter lines(excerpt, entry.position, line_limit(*shape_), beyond);
  const std::uint64_t end =
      shape_->bounded ? generation.end.offset : std::numeric_limits<std::uint64_t>::max();
  while (!rows_->full() && (lines.offset() < end || lines.mid_line())) {
    const std::optional<Line> line = lines.next();
    if (!line) {
      break;
    }
    if (assembler_) {
      assembler_->add(*line, entry.position, origin);
    } else {
      rows_->add_lent({.text = line->text,
                       .offset = line->offset,
                       .origin = origin,
                       .continued = line->continued,
                       .partial = line->partial});
    }
  }
  entry.position.offset = lines.offset();
  entry.position.mid_line = lines.mid_line();
  entry.seen.extend(excerpt, lines.offset());
}

void Turn::set_alarm(Instant when) {
  outcome_.alarm = std::min(when, outcome_.alarm.value_or(when));
}

void Turn::save() {
  if (assembler_) {
    assembler_->finish();
  }
  for (const auto& [generation, before] : visits_) {
    Entry& entry = generation->entry;
    for (std::uint64_t& ahead : entry.position.ahead) {
      ahead = ahead > entry.position.offset ? ahead : 0;
    }
    if (entry.position != before.position || entry.seen.length != before.seen.length) {
      ledger_->save(*generation);
      rows_->charge(sizeof(Entry) + entry.path.size());
    } else if (before.serial == 0) {
      // Its id is made from its first line, which is not whole yet.
      generation->id.clear();
      entry.serial = 0;
    }
  }
}

}  // namespace sinkd::file
