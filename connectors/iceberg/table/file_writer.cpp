#include "connectors/iceberg/table/file_writer.hpp"

#include "connectors/iceberg/errors.hpp"

namespace sinkd::iceberg {

Result<> FileWriter::append(std::string_view rows, Call& call) {
  if (rows.empty()) {
    return {};
  }
  if (call.stopped()) {
    return fail(passing_error("stopped while writing a file"));
  }
  call_ = &call;
  Result<> done = parquet_ ? Result<>() : begin_file();
  done = done ? parquet_->append(rows) : done;
  call.moved("writing Parquet files");
  return done && file_.bytes >= largest_file_bytes ? end_file() : done;
}

Result<> FileWriter::finish(Files& written, Call& call) {
  call_ = &call;
  Result<> ended = parquet_ ? end_file() : Result<>();
  std::ranges::move(std::exchange(finished_, {}), std::back_inserter(written));
  return ended;
}

Result<> FileWriter::begin_file() {
  file_ = blank_;
  file_.path = folder_.new_parquet_file();
  const auto module = formats::load_parquet();
  auto upload = module ? folder_.storage().create(file_.path, *call_) : fail(module.error());
  if (!upload) {
    return fail(upload.error());
  }
  upload_ = std::move(*upload);
  parquet_ = (*module)->begin(fields_, [this](std::string_view bytes) {
    file_.bytes += std::ssize(bytes);
    return upload_->append(bytes, *call_);
  });
  return {};
}

Result<> FileWriter::end_file() {
  const Result<formats::FileFacts> facts = parquet_->finish();
  Result<> ended = facts ? upload_->finish(*call_) : fail(facts.error());
  parquet_.reset();
  upload_.reset();
  if (ended) {
    file_.rows = facts->rows;
    file_.metrics = Metrics(fields_, *facts, file_.content != Content::data);
    finished_.push_back(std::make_shared<const File>(std::exchange(file_, {})));
  }
  return ended;
}

}  // namespace sinkd::iceberg
