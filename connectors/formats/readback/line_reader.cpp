#include <array>

#include "connectors/formats/readback/messages.hpp"

namespace sinkd::formats {
namespace {

/// Finds the fields of `holding_of_lines` in a message, as far as it has them.
class LineParts {
 public:
  LineParts(const Channel& channel, SchemaFinder find)
      : channel_(channel), parser_(make_parser(channel.options.format, std::move(find))) {}

  /// False if it is no line.
  Result<bool> take(std::string_view key, std::string_view value) {
    values = {Kept::of(value), Kept(), Kept()};
    stamp = 0;
    if (const Format format = channel_.options.format; format != Format::text) {
      const Member object{.value = Kept::of(value)};
      Result<bool> is_struct = format == Format::json ? parser_->split(object, members_)
                                                      : parser_->open(value, members_);
      if (!is_struct || !*is_struct) {
        return is_struct;
      }
      take_members();
    }
    if (channel_.has_keys) {
      values[1] = Kept::of(key.substr(channel_.node.size() + 1));
    }
    return true;
  }

  [[nodiscard]] const Parser& parser() const { return *parser_; }

  std::array<Kept, 3> values;
  std::uint64_t stamp = 0;

 private:
  void take_members() {
    const Member* const message = member_named(members_, "message", 0);
    const Member* const path = member_named(members_, "path", 1);
    const Member* const offset = member_named(members_, "offset", 2);
    const Member* const read_at = member_named(members_, "timestamp", 4);
    const bool has_the_rest = read_at != nullptr && member_named(members_, "host", 3) != nullptr;
    // Any other object is a parsed line.
    if (message != nullptr && path != nullptr && offset != nullptr &&
        (has_the_rest || members_.size() == values.size())) {
      values = {message->value, path->value, offset->value};
      stamp = read_at != nullptr ? stamp_of(read_at->value.bytes) : 0;
    }
    for (std::size_t field = 0; field < rooms_.size(); ++field) {
      values.at(field).bytes = parser_->plain(values.at(field).bytes, rooms_.at(field));
    }
  }

  const Channel& channel_;
  std::unique_ptr<Parser> parser_;
  Members members_;
  std::array<std::string, 2> rooms_;
};

/// A source's line is encoded as the job would, and then read like the destination's.
class LineReader final : public MessageReader, private TableForm {
 public:
  explicit LineReader(Channel channel) : channel_(std::move(channel)) {
    holding = holding_of_lines();
  }

  Result<> prepare() {
    auto encoder = make_encoder(channel_.options, *channel_.senders.front().table,
                                [this](Part /*part*/, const std::string& schema) {
                                  own_schema_ = schema;
                                  return Result<std::uint32_t>(0);
                                });
    if (!encoder) {
      return fail(encoder.error());
    }
    encoder_ = std::move(*encoder);
    return {};
  }

  TableForm& form(std::size_t /*sender*/) override { return *this; }
  [[nodiscard]] bool has_company() const override { return channel_.is_shared || has_seen_others_; }

  Result<bool> read(const Message& message, Register& found) override {
    const std::size_t table = channel_.senders.front().index;
    const std::string_view key = message.key.value_or("");
    const bool is_ours = !channel_.has_keys || key.starts_with(key_start_);
    if (!is_ours && key.contains(":/")) {
      has_seen_others_ = true;
      found.pass_over(table, of_other_hosts);
      return true;
    }
    Result<bool> is_line = is_ours && message.value ? found_.take(key, *message.value) : false;
    if (is_line == true) {
      found.add(table, {.values = found_.values,
                        .order = message.order,
                        .stamp = found_.stamp,
                        .written_at = message.written_at});
    } else if (is_line == false && channel_.is_shared) {
      found.pass_over(table, of_other_jobs);
      return true;
    }
    return is_line;
  }

 private:
  std::span<const Kept> render(const Batch& batch, const Row& row) override {
    records_.clear();
    encoder_->encode(batch, {&row, 1}, 1, records_);
    if (records_.list.empty() ||
        expected_.take(records_.bytes[records_.list.front().key],
                       records_.bytes[records_.list.front().value]) != true) {
      expected_.values = {Kept::unfit(), Kept(), Kept()};
    }
    return expected_.values;
  }

  [[nodiscard]] std::string show(std::size_t field, std::string_view bytes) const override {
    const bool is_raw =
        channel_.options.format == Format::text || (field == 1 && channel_.has_keys);
    return is_raw ? std::string(bytes)
                  : found_.parser().show(bytes, field == 2 ? Kind::int64 : Kind::string);
  }

  Channel channel_;
  std::string key_start_ = channel_.node + ':';
  LineParts found_{channel_, channel_.find_schema};
  bool has_seen_others_ = false;

  std::unique_ptr<Encoder> encoder_;
  std::string own_schema_;
  Records records_;
  LineParts expected_{channel_, [this](std::uint32_t /*id*/) { return own_schema_; }};
};

}  // namespace

Result<std::unique_ptr<MessageReader>> make_line_reader(Channel channel) {
  auto reader = std::make_unique<LineReader>(std::move(channel));
  if (const Result<> prepared = reader->prepare(); !prepared) {
    return fail(prepared.error());
  }
  return reader;
}

}  // namespace sinkd::formats
