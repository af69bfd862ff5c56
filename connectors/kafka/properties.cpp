#include "connectors/kafka/properties.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ranges>

#include "config/paths.hpp"
#include "connectors/kafka/handles.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

const std::map<std::string_view, std::string_view> main_names{
    {"acks", "request.required.acks"},
    {"auto.commit.enable", "enable.auto.commit"},
    {"bootstrap.servers", "metadata.broker.list"},
    {"compression.type", "compression.codec"},
    {"delivery.timeout.ms", "message.timeout.ms"},
    {"linger.ms", "queue.buffering.max.ms"},
    {"max.in.flight", "max.in.flight.requests.per.connection"},
    {"max.partition.fetch.bytes", "fetch.message.max.bytes"},
    {"retries", "message.send.max.retries"},
    {"sasl.mechanism", "sasl.mechanisms"},
};

/// A setting that the promise rests on.
struct Rule {
  std::vector<std::string_view> harmless;  ///< As librdkafka spells them.
  std::string_view reason;
};

constexpr std::string_view own_reading = "sinkd must read its progress from first record to last";
constexpr std::string_view own_events = "sinkd must see each of the client's reports and errors";

const std::map<std::string_view, Rule> rules{
    {"allow.auto.create.topics", {{"false"}, "a deleted topic would come back empty, unnoticed"}},
    {"api.version.request", {{"true"}, "transactions need it"}},
    {"auto.offset.reset", {{"error"}, own_reading}},
    {"delivery.report.only.error", {{"false"}, own_events}},
    {"enable.auto.commit", {{"false"}, own_reading}},
    {"enable.idempotence", {{"true"}, "without it, a retry repeats records"}},
    {"enable.partition.eof", {{"true"}, own_reading}},
    {"enabled_events", {{"0"}, own_events}},
    {"group.id", {{}, "sinkd reads its progress without a consumer group"}},
    {"internal.termination.signal", {{"0"}, "the signal could end the daemon"}},
    {"isolation.level", {{"read_committed"}, "progress that was rolled back would skip records"}},
    {"log.queue", {{"false"}, own_events}},
    {"max.in.flight.requests.per.connection",
     {{"1", "2", "3", "4", "5"}, "with more, a retry can repeat or reorder records"}},
    {"metadata.broker.list", {{}, "the connection's `brokers` sets it"}},
    {"partitioner",
     {{"murmur2", "murmur2_random"},
      "a key must keep its partition for its records to keep order"}},
    {"queuing.strategy", {{"fifo"}, "records would be reordered"}},
    {"request.required.acks", {{"-1"}, "with less than `all`, a broker's crash loses records"}},
    {"test.mock.num.brokers", {{"0"}, "records would never leave this process"}},
    {"topic.blacklist", {{}, "sinkd must see its topics"}},
    {"transactional.id",
     {{}, "each job has its own, from `id_prefix` and its name, to shut out earlier writers"}},
};

/// librdkafka's own table of its settings, with a name at the start of each line.
std::string property_table() {
  char* text = nullptr;
  std::size_t size = 0;
  if (const Handle<FILE, fclose> stream{open_memstream(&text, &size)}) {
    rd_kafka_conf_properties_show(stream.get());
  }
  const Handle<char, free> owner{text};
  return {text, size};
}

std::optional<std::string> nearest_property(std::string_view name) {
  const std::string table = property_table();
  std::vector<std::string_view> names;
  for (const auto& range : std::views::split(table, '\n')) {
    const std::string_view line(range.begin(), range.end());
    names.push_back(line.substr(0, line.find(' ')));
  }
  return config::nearest_name(name, names);
}

std::string_view main_name(std::string_view name) {
  // A topic's settings may be written with this prefix, which some others have by right.
  constexpr std::string_view prefix = "topic.";
  if (name.starts_with(prefix) && !name.starts_with("topic.metadata.") && !rules.contains(name)) {
    name.remove_prefix(prefix.size());
  }
  const auto alias = main_names.find(name);
  return alias == main_names.end() ? name : alias->second;
}

std::string read_text(std::string_view name, const config::Value& value) {
  constexpr std::array secret_endings{"password", "secret", "key.pem", ".config"};
  if (std::ranges::any_of(secret_endings, [&](const char* end) { return name.ends_with(end); })) {
    return value.secret();
  }
  std::string text = value.text();
  const bool is_path = name.ends_with(".location") || name.ends_with(".keytab");
  return is_path && !text.empty() && text != "probe" ? config::file_to_read(value).string() : text;
}

/// Notes a mistake unless the value, as librdkafka has understood it, keeps the promise.
void guard_promise(const rd_kafka_conf_t* conf, const std::string& name,
                   const config::Value& value) {
  std::array<char, 32> understood{};
  std::size_t size = understood.size() - 1;
  rd_kafka_conf_get(conf, name.c_str(), understood.data(), &size);
  const std::string_view text = understood.data();
  if (name == "message.send.max.retries" && text == "0") {
    value.refuse("it would break exactly-once delivery: transactions need retries", "remove it");
  }
  const auto rule = rules.find(name);
  if (rule != rules.end() && std::ranges::count(rule->second.harmless, text) == 0) {
    value.refuse(fmt::format("it would break exactly-once delivery: {}", rule->second.reason),
                 "remove it");
  }
}

}  // namespace

Properties read_properties(const config::Value& properties) {
  Properties accepted;
  for (const auto& [spelling, value] : properties.entries()) {
    const std::string name(main_name(spelling));
    const std::string text = read_text(name, value);
    const ConfHandle conf{rd_kafka_conf_new()};
    std::array<char, 512> why{};
    const auto verdict =
        rd_kafka_conf_set(conf.get(), spelling.c_str(), text.c_str(), why.data(), why.size());
    if (verdict == RD_KAFKA_CONF_UNKNOWN) {
      const auto nearest = nearest_property(spelling);
      value.refuse("librdkafka has no such property",
                   nearest ? fmt::format("did you mean '{}'?", *nearest) : "");
    } else if (verdict == RD_KAFKA_CONF_INVALID) {
      value.refuse(why.data());
    } else if (!accepted.emplace(name, text).second) {
      value.refuse(fmt::format("'{}' is set twice, under two names", name), "remove one");
    } else {
      guard_promise(conf.get(), name, value);
    }
  }
  return accepted;
}

std::string text_in(const Config& settings, std::string_view name) {
  const auto entry = settings.find(name);
  return entry == settings.end() ? "" : entry->second;
}

std::optional<std::int64_t> number_in(const Config& settings, std::string_view name) {
  return parse_number<std::int64_t>(text_in(settings, name));
}

Duration transaction_timeout(const Connection& connection, Duration commit_interval) {
  const auto chosen = number_in(connection.properties, "transaction.timeout.ms");
  return chosen ? Duration(*chosen) : 10s + commit_interval;
}

Duration longest_commit_interval(const Connection& connection) {
  // By default a broker refuses a transaction time-out above 15 minutes.
  const auto chosen = number_in(connection.properties, "transaction.timeout.ms");
  return chosen ? Duration(*chosen / 2) : 10min;
}

}  // namespace sinkd::kafka
