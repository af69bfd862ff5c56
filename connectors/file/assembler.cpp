#include "connectors/file/assembler.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace sinkd::file {
namespace {

/// A line takes memory however short it is, so a piece is limited in lines as well as in bytes.
constexpr std::size_t most_parts = 65'536;

std::uint64_t& ahead(Position& position, Channel channel) {
  return position.ahead.at(std::to_underlying(channel));
}

}  // namespace

void Assembler::add(const Line& line, Position& position, std::uint32_t origin) {
  const Output output = unwrap(line);
  const std::uint64_t sent_up_to = ahead(position, output.channel);
  if (line.end <= sent_up_to) {
    return;
  }
  // Unwrapped text is shorter than its line, so a place within the line can count its bytes.
  const std::size_t sent =
      std::min<std::uint64_t>(sent_up_to - std::min(sent_up_to, line.offset), output.text.size());
  Open& record = open_.at(std::to_underlying(output.channel));
  if (shape_->multiline && !record.parts.empty() && !record.mid_line &&
      RE2::PartialMatch({output.text.data(), output.text.size()}, *shape_->multiline->start)) {
    end(record);
  }
  if (record.parts.empty()) {
    record.time = output.time;
    record.continued = line.continued || sent > 0;
  }
  const std::size_t size_before = record.text.size();
  record.text += output.text.substr(sent);
  record.mid_line = output.partial;
  if (shape_->multiline && !output.partial) {
    record.text += '\n';
  }
  record.parts.push_back({.position = &position,
                          .origin = origin,
                          .offset = line.offset,
                          .end = line.end,
                          .continued = line.continued,
                          .sent = sent,
                          .size = record.text.size() - size_before});
  send_pieces(record);
  if (!shape_->multiline && !output.partial) {
    end(record);
  }
}

Output Assembler::unwrap(const Line& line) {
  const Output bare{.text = line.text, .partial = line.partial};
  if (!shape_->from_containers() || line.partial || line.continued) {
    return bare;
  }
  return parser_.output(line.text, shape_->parse).value_or(bare);
}

std::string_view Assembler::body(const Open& record) const {
  const bool ends_in_joint = shape_->multiline && !record.mid_line && !record.text.empty();
  return std::string_view(record.text).substr(0, record.text.size() - (ends_in_joint ? 1 : 0));
}

void Assembler::send_pieces(Open& record) {
  const auto too_long = [&] { return body(record).size() > shape_->max_line; };
  while ((too_long() || record.parts.size() >= most_parts) && !rows_->full()) {
    std::size_t size = too_long() ? piece_size(record.text, shape_->max_line)
                                  : record.text.size() - record.parts.back().size;
    send(record, body(record).substr(0, size), true);
    record.text.erase(0, size);
    record.continued = true;
    auto part = record.parts.begin();
    for (; part + 1 != record.parts.end() && part->size <= size; ++part) {
      size -= part->size;
      ahead(*part->position, record.channel) = part->end;
    }
    if (size > 0) {
      part->sent += size;
      part->size -= size;
      ahead(*part->position, record.channel) = part->offset + part->sent;
    }
    record.parts.erase(record.parts.begin(), part);
  }
}

void Assembler::end(Open& record) {
  if (record.parts.empty() || rows_->full()) {
    return;
  }
  send(record, body(record), record.mid_line);
  for (const Part& part : record.parts) {
    ahead(*part.position, record.channel) = part.end;
  }
  record.parts.clear();
  record.text.clear();
}

void Assembler::send(const Open& record, std::string_view text, bool partial) {
  const Part& first = record.parts.front();
  rows_->add_copy({.text = text,
                   .offset = first.offset + first.sent,
                   .origin = first.origin,
                   .continued = record.continued,
                   .partial = partial,
                   .channel = record.channel,
                   .time = record.time});
}

void Assembler::end_whole() {
  for (Open* record : oldest_first()) {
    if (!record->mid_line) {
      end(*record);
    }
  }
}

void Assembler::end_all() {
  for (Open* record : oldest_first()) {
    end(*record);
  }
}

void Assembler::end_held_back(const Position& position, std::uint64_t offset) {
  for (Open* record : oldest_first()) {
    if (std::ranges::any_of(record->parts, [&](const Part& part) {
          return part.position == &position && part.offset < offset;
        })) {
      end(*record);
    }
  }
}

std::optional<Instant> Assembler::end_overdue(PerChannel<LastLine>& last_lines, Instant last_write,
                                              Instant now) {
  std::optional<Instant> next;
  for (Open* record : oldest_first()) {
    if (record->mid_line || !shape_->multiline) {
      continue;
    }
    LastLine& last = last_lines.at(std::to_underlying(record->channel));
    if (last.end != record->parts.back().end) {
      last = {.end = record->parts.back().end, .since = last_write};
    }
    if (const Instant due = last.since + shape_->multiline->timeout; due <= now) {
      end(*record);
    } else {
      next = std::min(due, next.value_or(due));
    }
  }
  return next;
}

std::vector<Assembler::Open*> Assembler::oldest_first() {
  std::vector<Open*> records;
  for (Open& record : open_) {
    if (!record.parts.empty()) {
      records.push_back(&record);
    }
  }
  std::ranges::sort(records, {}, [](const Open* record) {
    return std::pair(record->parts.front().origin, record->parts.front().offset);
  });
  return records;
}

void Assembler::finish() {
  for (const Open& record : open_) {
    for (const Part& part : record.parts) {
      if (part.offset < part.position->offset) {
        part.position->offset = part.offset;
        part.position->mid_line = part.continued;
      }
    }
  }
}

}  // namespace sinkd::file
