#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <map>
#include <tuple>

#include "connectors/formats/changes.hpp"
#include "connectors/formats/readback/row_form.hpp"

namespace sinkd::formats {
namespace {

using Act = Held::Act;

constexpr auto unordered_truncate =
    "the table was truncated, which has no order against the rows of other partitions";

class RowReader final : public MessageReader {
 public:
  explicit RowReader(Channel channel) : channel_(std::move(channel)) {
    const Options& options = channel_.options;
    for (const Channel::Sender& sender : channel_.senders) {
      RowForm& form = forms_.emplace_back(channel_, sender, *values_);
      const auto names = spelt({sender.table->schema, sender.table->name});
      forms_by_name_[{names[0], names[1]}] = &form;
      forms_by_shape_[{form.key_names, options.format == Format::text ? Names() : form.row_names}]
          .push_back(&form);
    }
    for (const auto& [shape, alike] : forms_by_shape_) {
      for (RowForm* form : alike) {
        form->holding.is_mingled = options.envelope != Envelope::debezium &&
                                   (channel_.is_shared || alike.size() > 1 ||
                                    (options.format == Format::text && forms_.size() > 1));
      }
    }
    const Names others = spelt({channel_.other_names.begin(), channel_.other_names.end()});
    other_names_.insert(others.begin(), others.end());
    other_names_.erase(spelt({options.name}).front());
  }

  TableForm& form(std::size_t sender) override { return forms_[sender]; }
  [[nodiscard]] bool has_company() const override { return channel_.is_shared || has_seen_others_; }

  Result<bool> read(const Message& message, Register& found) override {
    Result<bool> is_ours = split(message);
    if (is_ours == true) {
      const Held record{
          .order = message.order, .moment = message.order, .written_at = message.written_at};
      if (!message.value && !keeps_nulls()) {
        is_ours = read_tombstone(record, found);
      } else {
        is_ours = channel_.options.envelope == Envelope::debezium ? read_event(record, found)
                                                                  : read_plain(record, found);
      }
    }
    if (is_ours == false && channel_.is_shared) {
      return pass_over(found);
    }
    return is_ours;
  }

 private:
  using Names = std::vector<std::string>;
  using Forms = std::vector<RowForm*>;

  [[nodiscard]] bool is_text() const { return channel_.options.format == Format::text; }
  [[nodiscard]] bool keeps_nulls() const {
    return is_text() && channel_.options.envelope == Envelope::append;
  }

  /// As Parser::letters gives them.
  [[nodiscard]] Names spelt(const Names& texts) const {
    return channel_.options.format == Format::avro ? texts : values_->spelt(texts);
  }

  [[nodiscard]] std::string_view letters_of(const Members& members, std::string_view name,
                                            std::size_t guess) const {
    const Member* const member = member_named(members, name, guess);
    return member != nullptr ? values_->letters(member->value.bytes) : "";
  }

  [[nodiscard]] std::uint64_t number_of(std::string_view name, std::size_t guess) const {
    const Member* const member = member_named(source_, name, guess);
    return member != nullptr ? values_->number(member->value.bytes) : 0;
  }

  Result<bool> split(const Message& message) {
    key_.clear();
    value_.clear();
    text_key_.clear();
    if (message.key) {
      text_key_.push_back({.value = Kept::of(*message.key)});
      if (Result<bool> is_struct = keys_->open(*message.key, key_); !is_struct) {
        return is_struct;
      }
    }
    if (is_text()) {
      value_.push_back({.value = message.value ? Kept::of(*message.value) : Kept::null()});
    }
    return is_text() || !message.value ? true : values_->open(*message.value, value_);
  }

  bool take_key(RowForm& form) { return form.take_key(form.has_text_key() ? text_key_ : key_); }

  bool pass_over(Register& found) {
    has_seen_others_ = true;
    found.pass_over(forms_.front().index, of_other_jobs);
    return true;
  }

  /// It does not say which table it is about. Debezium's comes after a delete that does.
  bool read_tombstone(Held record, Register& found) {
    const bool is_alone = forms_.size() == 1 && !has_company();
    if (channel_.options.envelope == Envelope::debezium && (!is_alone || !forms_[0].has_key())) {
      return true;
    }
    Forms forms;
    for (RowForm& form : forms_) {
      if (form.has_key() && take_key(form)) {
        forms.push_back(&form);
      }
    }
    record.act = forms.size() == 1 ? Act::tombstone : Act::maybe_remove;
    record.moment = ~0ULL;
    for (RowForm* form : forms) {
      form->take_row({});
      record.values = form->values();
      found.add(form->index, record);
    }
    return !forms.empty();
  }

  /// The tables whose columns are most like the message's.
  const Forms& likeliest_forms() {
    if (forms_.size() == 1) {
      return forms_by_shape_.begin()->second;
    }
    std::string names;
    for (const Members* members : {&key_, &value_}) {
      std::ranges::for_each(*members, [&](const Member& it) { names.append(it.name) += '"'; });
      names += '\n';
    }
    const auto [entry, is_new] = forms_by_members_.try_emplace(names);
    std::ptrdiff_t best = std::numeric_limits<std::ptrdiff_t>::min();
    for (auto shape = forms_by_shape_.begin(); is_new && shape != forms_by_shape_.end(); ++shape) {
      const auto score_of = [](const Names& wanted, const Members& members) {
        const auto is_there = [&](const std::string& it) { return member_named(members, it); };
        return 2 * std::ranges::count_if(wanted, is_there) - std::ssize(wanted);
      };
      const auto& [key_names, row_names] = shape->first;
      const std::ptrdiff_t score =
          is_text() ? 0
                    : score_of(row_names, value_) + (key_.empty() ? 0 : score_of(key_names, key_));
      if (score >= best) {
        entry->second.resize(score > std::exchange(best, score) ? 0 : entry->second.size());
        entry->second.insert(entry->second.end(), shape->second.begin(), shape->second.end());
      }
    }
    return entry->second;
  }

  bool read_plain(Held record, Register& found) {
    const Options& options = channel_.options;
    std::string_view letter = options.has_changes ? "u" : "r";
    if (options.has_changes && options.envelope == Envelope::append && !is_text()) {
      letter = letters_of(value_, op_field, value_.size() - 1);
    }
    bool is_ours = false;
    for (RowForm* form : likeliest_forms()) {
      if (letter == "t" && channel_.is_spread) {
        found.may_lack(form->index, unordered_truncate);
        found.may_exceed(form->index, unordered_truncate);
      }
      form->take_row(value_);
      record.values = form->values();
      const bool is_taken = (letter == "t" || take_key(*form)) &&
                            add_change(found, form->index, form->holding, record, letter);
      is_ours = is_ours || is_taken;
    }
    return is_ours;
  }

  bool read_event(Held record, Register& found) {
    const Member* const source = member_named(value_, "source", 2);
    if (source == nullptr || !values_->split(*source, source_)) {
      return false;
    }
    const bool is_mysql = channel_.senders.front().table->system == "mysql";
    const auto named = forms_by_name_.find(
        std::pair(is_mysql ? letters_of(source_, "db", 5) : letters_of(source_, "schema", 9),
                  letters_of(source_, "table", is_mysql ? 9 : 10)));
    // A query's result has a database, but no schema.
    const bool is_query = channel_.senders.front().table->schema.empty();
    if ((named == forms_by_name_.end() && !is_query) ||
        other_names_.contains(letters_of(source_, "name", 2))) {
      return pass_over(found);
    }
    RowForm& form = is_query ? forms_.front() : *named->second;
    const std::string_view letter = letters_of(value_, "op", 4);
    place_in_log(record, is_mysql, letter);
    record.values = form.values();
    const auto add = [&](std::string_view side, std::string_view as) {
      const Member* const row = member_named(value_, side, side == "after" ? 1 : 0);
      const bool has_row = row != nullptr && values_->split(*row, row_);
      row_.resize(has_row ? row_.size() : 0);
      form.take_row(row_);
      return (as == "t" || (take_key(form) && (has_row || (as == "d" && form.has_key())))) &&
             add_change(found, form.index, form.holding, record, as);
    };
    if (letter == "u" && !form.has_key()) {
      return add("before", "d") && add("after", "c");
    }
    return add(letter == "d" ? "before" : "after", letter);
  }

  /// A change comes after a copy that shows the same place in the log.
  void place_in_log(Held& record, bool is_mysql, std::string_view letter) const {
    std::uint64_t place = is_mysql ? number_of("pos", 13) : number_of("lsn", 12);
    if (is_mysql) {
      const std::string_view file = letters_of(source_, "file", 12);
      std::uint64_t number = 0;
      std::from_chars(file.begin() + (file.rfind('.') + 1), file.end(), number);
      place += number << 36;
    }
    if (letter != "r" && place != 0) {
      const std::uint64_t row = is_mysql ? number_of("row", 14) : 0;
      record.stamp = stamp_of(std::array{place, row, stamp_of(letter)});
    }
    if (channel_.is_spread) {
      record.moment = place * 2 + (letter == "r" ? 0 : 1);
    }
  }

  struct ByNames {
    using is_transparent = void;  // NOLINT(*-identifier-naming): the library looks for it
    using Views = std::pair<std::string_view, std::string_view>;
    bool operator()(const Views& one, const Views& other) const { return one < other; }
  };

  Channel channel_;
  std::unique_ptr<Parser> keys_ = make_parser(channel_.options.format, channel_.find_schema);
  std::unique_ptr<Parser> values_ = make_parser(channel_.options.format, channel_.find_schema);
  std::deque<RowForm> forms_;
  std::map<std::pair<std::string, std::string>, RowForm*, ByNames> forms_by_name_;
  std::map<std::pair<Names, Names>, Forms> forms_by_shape_;
  std::map<std::string, Forms> forms_by_members_;
  std::set<std::string, std::less<>> other_names_;
  bool has_seen_others_ = false;

  // Of the latest message:
  Members key_;
  Members text_key_;
  Members value_;
  Members source_;
  Members row_;
};

}  // namespace

std::unique_ptr<MessageReader> make_row_reader(Channel channel) {
  return std::make_unique<RowReader>(std::move(channel));
}

}  // namespace sinkd::formats
