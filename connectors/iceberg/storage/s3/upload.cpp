#include "connectors/iceberg/storage/s3/upload.hpp"

#include <fmt/core.h>

#include <tuple>

#include "connectors/iceberg/http/xml.hpp"

namespace sinkd::iceberg::s3 {
namespace {

constexpr Duration patience_to_abort = std::chrono::milliseconds(500);

class S3Upload : public Upload {
 public:
  S3Upload(Service& service, Object object) : service_(service), object_(std::move(object)) {}
  ~S3Upload() override {
    // Parts that are left behind cost money, and no listing shows them.
    if (!upload_id_.empty()) {
      Call call(patience_to_abort);
      std::ignore = service_.perform(operation("DELETE", {{"uploadId", upload_id_}}), call);
    }
  }

  Result<> append(std::string_view bytes, Call& call) override {
    while (!bytes.empty()) {
      if (buffer_.size() == part_bytes) {
        if (Result<> sent = send_part(call); !sent) {
          return sent;
        }
      }
      const std::string_view piece = bytes.substr(0, part_bytes - buffer_.size());
      buffer_ += piece;
      bytes.remove_prefix(piece.size());
    }
    return {};
  }

  Result<> finish(Call& call) override {
    if (upload_id_.empty()) {
      const auto reply = service_.perform(operation("PUT", {}, buffer_), call);
      return reply ? Result<>() : fail(reply.error());
    }
    const Result<> sent = send_part(call);
    return sent ? join_parts(call) : sent;
  }

 private:
  [[nodiscard]] Operation operation(std::string method, http::Parameters query,
                                    std::string_view body = {}) const {
    return {.action = "write in",
            .folder = object_.folder(),
            .method = std::move(method),
            .object = object_,
            .query = std::move(query),
            .body = body};
  }

  /// Returns the text at `path` in the answer. S3 may say 200, and then report an error instead.
  Result<std::string> ask_for(const std::string& path, const Operation& request, Call& call) {
    const auto reply = service_.perform(request, call);
    if (!reply) {
      return fail(reply.error());
    }
    const http::Xml answer(reply->body);
    if (!answer.has(path)) {
      return fail(refusal(request.failure(reply->summary(answer.complaint("Error"))),
                          answer.text("Error.Code")));
    }
    return answer.text(path);
  }

  Result<> send_part(Call& call) {
    if (upload_id_.empty()) {
      const auto id = ask_for("InitiateMultipartUploadResult.UploadId",
                              operation("POST", {{"uploads", ""}}), call);
      if (!id) {
        return fail(id.error());
      }
      upload_id_ = *id;
    }
    const std::string number = std::to_string(++part_count_);
    const auto reply = service_.perform(
        operation("PUT", {{"partNumber", number}, {"uploadId", upload_id_}}, buffer_), call);
    if (!reply) {
      return fail(reply.error());
    }
    parts_xml_ += fmt::format("<Part>{}{}</Part>", http::xml_element("PartNumber", number),
                              http::xml_element("ETag", reply->header("etag")));
    buffer_.clear();
    return {};
  }

  Result<> join_parts(Call& call) {
    const std::string body =
        fmt::format("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", parts_xml_);
    const auto joined = ask_for("CompleteMultipartUploadResult",
                                operation("POST", {{"uploadId", upload_id_}}, body), call);
    if (!joined) {
      return fail(joined.error());
    }
    upload_id_.clear();
    return {};
  }

  Service& service_;
  Object object_;
  std::string buffer_;
  std::string upload_id_;  ///< Only while a multipart upload is open.
  std::string parts_xml_;
  int part_count_ = 0;
};

}  // namespace

std::unique_ptr<Upload> make_upload(Service& service, Object object) {
  return std::make_unique<S3Upload>(service, std::move(object));
}

}  // namespace sinkd::iceberg::s3
