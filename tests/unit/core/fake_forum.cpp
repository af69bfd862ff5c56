#include "tests/unit/core/fake_forum.hpp"

#include <algorithm>

namespace sinkd {
namespace {

/// All three parts, though each object is used as only one.
class ForumClient final : public Seat, public ForumReader, public ForumWriter {
 public:
  ForumClient(FakeForum& forum, std::string node, std::string member = {})
      : forum_(forum), node_(std::move(node)), member_(std::move(member)) {}

  Result<Roll> roll(Call& /*call*/) override {
    if (forum_.cut_off.contains(node_)) {
      return silence();
    }
    forum_.heard_at[member_] = forum_.loop.now();
    Roll roll;
    for (const auto& [member, at] : forum_.heard_at) {
      if (forum_.loop.now() - at < FakeForum::session_timeout) {
        roll.insert(member);
      }
    }
    return roll;
  }

  Result<Page> read(Call& /*call*/) override {
    if (forum_.cut_off.contains(node_)) {
      return silence();
    }
    Page page{.next = forum_.next_offset, .at_end = true};
    if (std::exchange(recreations_, forum_.recreations) != recreations_) {
      page.begins = "log " + std::to_string(recreations_);
      next_ = 0;
    }
    page.notices.assign(std::ranges::lower_bound(forum_.log, next_, {}, &Notice::offset),
                        forum_.log.end());
    if (std::exchange(next_, page.next) == next_ && !page.begins) {
      forum_.loop.block_until([&forum = forum_, next = next_, until = in(Duration(1000))] {
        return forum.next_offset != next || forum.loop.now() >= until;
      });
    }
    return page;
  }

  Result<std::uint64_t> write(const std::vector<Post>& posts, Call& /*call*/) override {
    if (forum_.cut_off.contains(node_) || forum_.loses()) {
      return silence();
    }
    for (const Post& post : posts) {
      forum_.append(post);
    }
    return forum_.loses() ? Result<std::uint64_t>(silence()) : forum_.next_offset;
  }

 private:
  [[nodiscard]] Instant in(Duration delay) const { return forum_.loop.now() + delay; }

  std::unexpected<Error> silence() {
    forum_.loop.block_until(
        [&loop = forum_.loop, until = in(Duration(1000))] { return loop.now() >= until; });
    return fail({.system = "fake", .cause = "no answer"});
  }

  FakeForum& forum_;
  std::string node_;
  std::string member_;
  int recreations_ = -1;
  std::uint64_t next_ = 0;
};

}  // namespace

ForumPlan FakeForum::plan(const std::string& node) {
  const auto client = [this, node](const Log&) {
    return std::make_unique<ForumClient>(*this, node);
  };
  return {.seat = [this, node](
                      const std::string& member,
                      const Log&) { return std::make_unique<ForumClient>(*this, node, member); },
          .reader = client,
          .writer = client};
}

void FakeForum::compact() {
  std::map<std::string, std::uint64_t> last;
  for (const ForumReader::Notice& notice : log) {
    last[notice.post.key] = notice.offset;
  }
  std::erase_if(log, [&](const auto& notice) { return last[notice.post.key] != notice.offset; });
}

void FakeForum::recreate() {
  log.clear();
  next_offset = 0;
  ++recreations;
}

}  // namespace sinkd
