#include "connectors/iceberg/storage/s3/storage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/http/xml.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "connectors/iceberg/storage/s3/upload.hpp"

namespace sinkd::iceberg::s3 {
namespace {

constexpr std::size_t most_keys_in_a_removal = 1000;

Operation reading(const std::string& location) {
  const Object object = Object::at(location);
  return {.action = "read a file in", .folder = object.folder(), .object = object};
}

std::unexpected<Error> not_like_s3(const Operation& operation) {
  return fail(passing_error(operation.failure("the answer is not that of an S3 store"),
                            {"Check `s3.endpoint`"}));
}

class S3Storage : public Storage {
 public:
  explicit S3Storage(Service service) : service_(std::move(service)) {}

  Result<std::unique_ptr<Upload>> create(const std::string& location, Call& /*call*/) override {
    return make_upload(service_, Object::at(location));
  }

  /// What S3 has accepted is durable.
  Result<> sync(Call& /*call*/) override { return {}; }

  Result<std::string> read(const std::string& location, Call& call) override {
    auto reply = service_.perform(reading(location), call);
    return reply ? Result<std::string>(std::move(reply->body)) : fail(reply.error());
  }

  Result<std::string> read_part(const std::string& location, std::uint64_t offset, std::size_t size,
                                Call& call) override {
    if (size == 0) {
      return "";  // No range can say that.
    }
    Operation operation = reading(location);
    operation.headers["range"] = fmt::format("bytes={}-{}", offset, offset + size - 1);
    auto reply = service_.perform(operation, call);
    if (!reply) {
      return fail(reply.error());
    }
    if (reply->body.size() != size ||
        (offset > 0 && reply->status != http::status::partial_content)) {
      return fail(passing_error(operation.failure("the store sent other bytes than we asked for"),
                                {"The file may have been cut short: restore it"}));
    }
    return std::move(reply->body);
  }

  Result<std::vector<std::string>> list(const std::string& folder, std::string_view prefix,
                                        Call& call) override {
    const Object root = Object::at(fmt::format("{}/", locations::without_final_slashes(folder)));
    Operation operation{
        .action = "list",
        .folder = root.folder(),
        .object = {.bucket = root.bucket},
        .query = {
            {"list-type", "2"}, {"delimiter", "/"}, {"prefix", root.key + std::string(prefix)}}};
    std::vector<std::string> names;
    while (true) {
      const auto reply = service_.perform(operation, call);
      if (!reply) {
        return fail(reply.error());
      }
      const http::Xml page(reply->body);
      if (!page.has("ListBucketResult")) {
        return not_like_s3(operation);
      }
      for (const std::string& key : page.texts("ListBucketResult.Contents.Key")) {
        if (!key.ends_with('/')) {  // Some tools mark a folder so.
          names.emplace_back(locations::name_of(key));
        }
      }
      if (page.text("ListBucketResult.IsTruncated") != "true") {
        return names;
      }
      const std::string next = page.text("ListBucketResult.NextContinuationToken");
      if (std::exchange(operation.query["continuation-token"], next) == next) {
        return not_like_s3(operation);
      }
    }
  }

  Result<> remove(std::span<const std::string> files, Call& call) override {
    while (!files.empty()) {
      const Object first = Object::at(files.front());
      std::string objects;
      std::size_t count = 0;
      for (; count < std::min(files.size(), most_keys_in_a_removal); ++count) {
        const Object object = Object::at(files[count]);
        if (object.bucket != first.bucket) {
          break;
        }
        objects += fmt::format("<Object>{}</Object>", http::xml_element("Key", object.key));
      }
      if (Result<> removed = remove_together(first, objects, call); !removed) {
        return removed;
      }
      files = files.subspan(count);
    }
    return {};
  }

 private:
  Result<> remove_together(const Object& first, const std::string& objects, Call& call) {
    const std::string body = fmt::format("<Delete><Quiet>true</Quiet>{}</Delete>", objects);
    const Operation operation{.action = "remove files in",
                              .folder = first.folder(),
                              .method = "POST",
                              .object = {.bucket = first.bucket},
                              .query = {{"delete", ""}},
                              .headers = {{"content-md5", aws::content_md5(body)}},
                              .body = body};
    const auto reply = service_.perform(operation, call);
    if (!reply) {
      return fail(reply.error());
    }
    const http::Xml answer(reply->body);
    for (const std::string& code : answer.texts("DeleteResult.Error.Code")) {
      if (code != "NoSuchKey") {
        return fail(refusal(operation.failure(reply->summary(code)), code));
      }
    }
    return answer.has("DeleteResult") ? Result<>() : not_like_s3(operation);
  }

  Service service_;
};

}  // namespace

std::shared_ptr<Storage> make_storage(Service service) {
  return std::make_shared<S3Storage>(std::move(service));
}

}  // namespace sinkd::iceberg::s3
