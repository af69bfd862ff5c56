#include "daemon/service/history_pages.hpp"

#include <boost/json/serialize.hpp>

#include "daemon/service/rows.hpp"

namespace sinkd {
namespace {

constexpr std::int64_t page_rows = 256;

class Pages {
 public:
  Pages(std::function<Result<Relation>(const HistoryRange&)> read, HistoryRange range)
      : read_(std::move(read)), range_(range) {
    if (!range_.newest) {
      range_.oldest = page_rows;
    }
  }

  Result<http::Piece> next() {
    const Result<Relation> page = read_(range_);
    if (!page) {
      return fail(page.error());
    }
    const boost::json::array rows = rows_of(*page);
    http::Piece piece{.text = range_.after_seq == 0 ? "[" : "",
                      .is_last = range_.oldest != std::ssize(rows)};
    for (const boost::json::value& row : rows) {
      piece.text += (range_.after_seq == 0 ? "" : ",") + boost::json::serialize(row);
      range_.after_seq = row.at("seq").as_int64();
    }
    piece.text += piece.is_last ? "]\n" : "";
    range_.since.reset();  // A job's later rows have later times.
    return piece;
  }

 private:
  std::function<Result<Relation>(const HistoryRange&)> read_;
  HistoryRange range_;
};

}  // namespace

void answer_in_pages(Loop& loop, Lane& lane,
                     std::function<Result<Relation>(const HistoryRange&)> read, HistoryRange range,
                     http::Reply reply) {
  const auto next = [pages = std::make_shared<Pages>(std::move(read), range)] {
    return pages->next();
  };
  // It is too late for an error by then, but the array is left open, and so invalid.
  const http::Pieces rest = [&loop, &lane, next](std::function<void(http::Piece)> take) {
    loop.offload(
        lane, [next] { return next().value_or(http::Piece{.is_last = true}); }, std::move(take));
  };
  loop.offload(lane, next, [rest, reply = std::move(reply)](Result<http::Piece> first) {
    if (first) {
      reply({.document = {{.type = http::json_type,
                           .text = std::move(first->text),
                           .rest = first->is_last ? nullptr : rest}}});
    } else {
      reply(http::failure(http::Code::internal_error, first.error()));
    }
  });
}

}  // namespace sinkd
