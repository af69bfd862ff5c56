#include "core/supervisor/cluster/forum_link.hpp"

namespace sinkd {
namespace {

constexpr Duration tick_interval{500};
constexpr Duration forum_patience = std::chrono::seconds(4);
/// Longer than a change of coordinator usually takes.
constexpr Duration tolerated_silence = std::chrono::seconds(6);
constexpr Duration leaving_time{1500};

}  // namespace

ForumLink::ForumLink(Loop& loop, const ForumPlan& plan, const std::string& member, const Log& log,
                     Listener listener)
    : loop_(loop),
      listener_(std::move(listener)),
      seat_(loop, "cluster roll"),
      reader_(loop, "cluster in"),
      writer_(loop, "cluster out") {
  seat_.run([make = plan.seat, member, log](auto& slot) { slot = make(member, log); });
  reader_.run([make = plan.reader, log](auto& slot) { slot = make(log); });
  writer_.run([make = plan.writer, log](auto& slot) { slot = make(log); });
  tick_ = loop_.after(Duration::zero(), [this] { tick(); });
  read();
}

void ForumLink::post(Post post) {
  outbox_.push_back(std::move(post));
  if (outbox_.size() == 1) {
    loop_.post(lifetime_.guard([this] { write(); }));
  }
}

bool ForumLink::busy() const {
  // The log that took it may have been deleted since.
  const bool unread = read_to_ < written_to_ && loop_.now() - written_at_ < forum_patience;
  return !outbox_.empty() || in_a_write_ || unread;
}

std::optional<Error> ForumLink::trouble() const {
  for (const Contact& contact : {reading_, seated_, writing_.value_or(reading_)}) {
    if (loop_.now() - contact.at > tolerated_silence) {
      return contact.error.value_or(Error{.system = "sinkd", .cause = "it does not answer"});
    }
  }
  return std::nullopt;
}

void ForumLink::leave(Task done) {
  tick_.reset();
  left_ = std::move(done);
  leaving_ = loop_.after(leaving_time, [this] { std::exchange(left_, nullptr)(); });
  write();
}

template <typename T>
void ForumLink::note(Contact& contact, const Result<T>& result, Instant asked_at) {
  contact = result ? Contact{.at = asked_at} : Contact{.at = contact.at, .error = result.error()};
}

void ForumLink::tick() {
  tick_ = loop_.after(tick_interval, [this] { tick(); });
  if (!in_a_write_ && loop_.now() - written_at_ > forum_patience) {
    writing_.reset();  // Nothing needed posting again, so a write that failed is no trouble now.
  }
  call_roll();
  listener_.tick();
}

void ForumLink::call_roll() {
  if (std::exchange(calling_roll_, true)) {
    return;
  }
  seat_.call<Roll>(forum_patience, stop_.get_token(), &Seat::roll,
                   lifetime_.guard([this, asked_at = loop_.now()](Result<Roll> roll) {
                     calling_roll_ = false;
                     note(seated_, roll, asked_at);
                     if (roll) {
                       listener_.roll(std::move(*roll), asked_at);
                     }
                   }));
}

void ForumLink::read() {
  reader_.call<ForumReader::Page>(
      forum_patience, stop_.get_token(), &ForumReader::read,
      lifetime_.guard([this, asked_at = loop_.now()](Result<ForumReader::Page> page) {
        if (stop_.stop_requested()) {
          return;
        }
        note(reading_, page, asked_at);
        if (!page) {
          read_again_ = loop_.after(tick_interval, [this] { read(); });
          return;
        }

        read_to_ = page->next;
        read();
        listener_.page(std::move(*page));
      }));
}

void ForumLink::write() {
  if (in_a_write_) {
    return;
  }
  if (outbox_.empty()) {
    give_up_seat();
    return;
  }
  in_a_write_ = true;
  writing_ = writing_.value_or(Contact{.at = loop_.now()});
  writer_.call<std::uint64_t>(
      forum_patience, stop_.get_token(),
      [posts = std::exchange(outbox_, {})](ForumWriter& it, Call& call) {
        return it.write(posts, call);
      },
      lifetime_.guard([this](const Result<std::uint64_t>& end) {
        in_a_write_ = false;
        written_at_ = loop_.now();
        if (end) {
          written_to_ = *end;
          writing_.reset();
        } else if (writing_) {
          writing_->error = end.error();
          outbox_.clear();
        }
        write();
        listener_.written();
      }));
}

/// Only once it is leaving.
void ForumLink::give_up_seat() {
  if (left_) {
    stop_.request_stop();
    seat_.run([](auto& slot) { slot.reset(); }, lifetime_.guard([this] {
      leaving_.reset();
      if (left_) {
        std::exchange(left_, nullptr)();
      }
    }));
  }
}

}  // namespace sinkd
