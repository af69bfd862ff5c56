#pragma once

#include <set>

#include "connectors/formats/readback/form.hpp"
#include "connectors/formats/readback/parser.hpp"

// The reverse of `make_encoder`: what a topic, or a file of JSON Lines, says of its tables.
namespace sinkd::formats {

struct Message {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::uint64_t order = 0;  ///< See Held.
  WallTime written_at;
};

/// One place that a job sends messages to.
struct Channel {
  struct Sender {
    std::size_t index = 0;  ///< For the Register.
    TableRef table;
  };

  std::vector<Sender> senders;
  Options options;
  std::string node;
  bool has_keys = true;    ///< Unlike a file.
  bool is_spread = false;  ///< Over several partitions, so a truncate has no order of its own.
  bool is_shared = false;  ///< Another job is known to write there too.
  std::set<std::string> other_names;  ///< The Options::name of each other job.
  SchemaFinder find_schema;
};

class MessageReader {
 public:
  virtual ~MessageReader() = default;

  /// Of the channel's sender at this place.
  virtual TableForm& form(std::size_t sender) = 0;
  /// False if the job cannot have written it, and no other is known to be there.
  virtual Result<bool> read(const Message& message, Register& found) = 0;
  /// As far as it has seen.
  [[nodiscard]] virtual bool has_company() const = 0;
};

Result<std::unique_ptr<MessageReader>> make_line_reader(Channel channel);
std::unique_ptr<MessageReader> make_row_reader(Channel channel);

inline Result<std::unique_ptr<MessageReader>> make_message_reader(Channel channel) {
  return holds_lines(*channel.senders.front().table) ? make_line_reader(std::move(channel))
                                                     : make_row_reader(std::move(channel));
}

inline std::unique_ptr<Parser> make_parser(Format format, SchemaFinder find) {
  return format == Format::avro ? make_avro_parser(std::move(find)) : make_json_parser();
}

}  // namespace sinkd::formats
