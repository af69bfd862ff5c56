#include "connectors/iceberg/storage/s3/storage.hpp"
#include "connectors/iceberg/storage/s3/upload.hpp"
#include "tests/unit/iceberg_catalog/fixture.hpp"
#include "tests/unit/iceberg_catalog/scripted_server.hpp"

namespace sinkd::iceberg::s3 {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Answer = ScriptedServer::Answer;

const Answer begun{
    200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>"};
const Answer removed{200, "<DeleteResult/>"};

Service service(const Settings& settings) {
  return {settings, make_client(settings), aws::make_credentials(aws::Keys{"id", "secret"})};
}

class S3Files : public Isolated {
 protected:
  ScriptedServer store;
  std::shared_ptr<Storage> storage =
      make_storage(service({.endpoint = http::Url::parse(store.url())}));
};

TEST_F(S3Files, ABucketIsInTheHostOnlyWhereThatIsKnownToWork) {
  const auto address = [](const Settings& settings, const std::string& bucket) {
    return service(settings).url_of({.object = {bucket, "a=é"}}).value().text();
  };
  const auto own = http::Url::parse("https://store.example:443/");
  EXPECT_EQ(address({}, "lake"), "https://lake.s3.us-east-1.amazonaws.com/a%3D%C3%A9");
  EXPECT_EQ(address({.region = "cn-north-1"}, "my.lake"),
            "https://s3.cn-north-1.amazonaws.com.cn/my.lake/a%3D%C3%A9");
  EXPECT_EQ(address({.endpoint = own}, "lake"), "https://store.example/lake/a%3D%C3%A9");
  EXPECT_EQ(address({.endpoint = own, .path_style = false}, "lake"),
            "https://lake.store.example/a%3D%C3%A9");
}

TEST_F(S3Files, AFileOfOnePartTakesOneRequest) {
  store.will_answer({{200}});
  ASSERT_OK(storage->write("s3://lake/a", std::string(part_bytes, 'x'), call));
  EXPECT_THAT(store.lines(), ElementsAre("PUT /lake/a"));
}

TEST_F(S3Files, ALargerOneGoesInParts) {
  store.will_answer({begun,
                     {200, "", {{"ETag", "e1"}}},
                     {200, "", {{"ETag", "e2"}}},
                     {200, "<CompleteMultipartUploadResult/>"}});
  ASSERT_OK(storage->write("s3://lake/a", std::string(part_bytes, 'x') + "end", call));
  EXPECT_THAT(store.lines(),
              ElementsAre("POST /lake/a?uploads=", "PUT /lake/a?partNumber=1&uploadId=u",
                          "PUT /lake/a?partNumber=2&uploadId=u", "POST /lake/a?uploadId=u"));
  EXPECT_EQ(store.heard(1).body.size(), part_bytes);
  EXPECT_EQ(store.heard(2).body, "end");
  EXPECT_THAT(store.heard(3).body, says("<PartNumber>2</PartNumber><ETag>e2</ETag>"));
}

TEST_F(S3Files, AnErrorInsideA200FailsTheUploadAndAbortsIt) {
  store.will_answer(
      {begun, {200}, {200}, {200, "<Error><Code>InternalError</Code></Error>"}, {204}});
  EXPECT_THAT(trouble(storage->write("s3://lake/a", std::string(part_bytes + 1, 'x'), call)),
              says("InternalError"));
  EXPECT_THAT(store.lines(), ElementsAre(_, _, _, _, "DELETE /lake/a?uploadId=u"));
}

TEST_F(S3Files, ARangeIsExactOrAnError) {
  store.will_answer({{206, "ell"}, {206, "el"}, {200, "hel"}});
  EXPECT_EQ(storage->read_part("s3a://lake/a", 1, 3, call), "ell");
  EXPECT_EQ(store.heard(0).headers["range"], "bytes=1-3");
  EXPECT_FALSE(storage->read_part("s3://lake/a", 1, 3, call));
  EXPECT_FALSE(storage->read_part("s3://lake/a", 1, 3, call));
}

TEST_F(S3Files, AListingGoesThroughEveryPage) {
  store.will_answer(
      {{200,
        "<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>t/a&amp;1</Key></Contents>"
        "<NextContinuationToken>n=</NextContinuationToken></ListBucketResult>"},
       {200, "<ListBucketResult><Contents><Key>t/a2</Key></Contents></ListBucketResult>"}});
  EXPECT_THAT(storage->list("s3://lake/t", "a", call).value(), ElementsAre("a&1", "a2"));
  EXPECT_EQ(store.heard(1).line,
            "GET /lake?continuation-token=n%3D&delimiter=%2F&list-type=2&prefix=t%2Fa");
}

TEST_F(S3Files, AWebPageIsNotTakenForAnEmptyFolder) {
  store.will_answer({{200, "<html>Welcome"}});
  EXPECT_THAT(trouble(storage->list("s3://lake/t", "", call)), says("`s3.endpoint`"));
}

TEST_F(S3Files, RemovalGoesByTheThousandAndByBucket) {
  std::vector<std::string> files(1001, "s3://lake/a");
  files.emplace_back("s3://pond/<b>");
  store.will_answer({removed, removed, removed});
  ASSERT_OK(storage->remove(files, call));
  EXPECT_THAT(store.lines(),
              ElementsAre("POST /lake?delete=", "POST /lake?delete=", "POST /pond?delete="));
  EXPECT_THAT(store.heard(2).body, says("<Key>&lt;b&gt;</Key>"));
}

TEST_F(S3Files, AFileThatCouldNotBeRemovedIsReported) {
  store.will_answer(
      {{200, "<DeleteResult><Error><Code>AccessDenied</Code></Error></DeleteResult>"}});
  EXPECT_THAT(trouble(storage->remove(std::vector<std::string>{"s3://lake/t/a"}, call)),
              says("AccessDenied", "s3:DeleteObject"));
}

TEST_F(S3Files, AnErrorNamesTheFolderAndTheRightRegion) {
  store.will_answer({{301, "", {{"x-amz-bucket-region", "eu-west-1"}}}});
  const std::string error = trouble(storage->write("s3://lake/t/unique", "", call));
  EXPECT_THAT(error, says("'s3://lake/t'", "Set `s3.region` to eu-west-1"));
  EXPECT_THAT(error, Not(HasSubstr("unique")));
}

}  // namespace
}  // namespace sinkd::iceberg::s3
