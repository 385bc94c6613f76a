#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <aws/core/utils/StringUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <fmt/format.h>

#include "base/text.h"
#include "storage/bucket.h"
#include "storage/s3/request_context.h"

namespace lakelift::s3 {
namespace {

namespace model = Aws::S3::Model;
using Aws::Http::HttpResponseCode;

// A single PUT is limited to 5 GB. Only a segment with a very large table needs multiple parts.
constexpr std::size_t kUploadPartBytes = std::size_t{512} << 20;

// A request body. `bytes` must outlive it.
class UploadStream : public std::iostream {
 public:
  explicit UploadStream(ByteView bytes)
      : std::iostream(nullptr),
        buffer_(reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data())),
                bytes.size()) {
    rdbuf(&buffer_);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

// A response body that is written to `file`. On a write failure `error` receives errno, because the
// SDK would report it as a network error.
class DownloadStream : public std::iostream {
 public:
  DownloadStream(const std::filesystem::path& file, int& error)
      : std::iostream(nullptr), buffer_(error) {
    // Also opened for input, because the SDK reads back the body of an error response.
    error = buffer_.open(file, in | out | trunc | binary) ? 0 : errno;
    rdbuf(&buffer_);
  }

 private:
  class Buffer : public std::filebuf {
   public:
    explicit Buffer(int& error) : error_(error) {
      pubsetbuf(nullptr, 0);  // unbuffered, so write errors are reported immediately
    }

   private:
    std::streamsize xsputn(const char* bytes, std::streamsize count) override {
      const std::streamsize written = std::filebuf::xsputn(bytes, count);
      if (written < count && error_ == 0) error_ = errno;
      return written;
    }

    int& error_;
  };

  Buffer buffer_;
};

std::string unquote_etag(std::string_view etag) {
  consume_prefix(etag, "\"");
  consume_suffix(etag, "\"");
  return std::string(etag);
}

std::vector<StoredObject> to_stored_objects(const model::ListObjectsV2Result& page) {
  const bool is_encoded = page.GetEncodingType() == model::EncodingType::url;
  std::vector<StoredObject> objects;
  objects.reserve(page.GetContents().size());
  for (const model::Object& object : page.GetContents()) {
    const std::string& key = object.GetKey();
    objects.push_back({is_encoded ? Aws::Utils::StringUtils::URLDecode(key.c_str()) : key,
                       static_cast<std::uint64_t>(object.GetSize()), unquote_etag(object.GetETag()),
                       object.GetLastModified().UnderlyingTimestamp()});
  }
  return objects;
}

void set_body(auto& request, ByteView bytes) {
  request.SetBody(std::make_shared<UploadStream>(bytes));
  request.SetContentLength(bytes.size());
  request.SetContentType("application/octet-stream");
}

class S3Bucket : public Bucket {
 public:
  explicit S3Bucket(std::string name) : name_(std::move(name)) {}

  const std::string& endpoint() const override { return connection_.endpoint(); }

  void list_pages(const std::string& prefix, ListDepth depth,
                  const PageSink& on_page) const override {
    model::ListObjectsV2Request request;
    // Request URL-encoded keys, because XML cannot represent every character.
    request.WithBucket(name_).WithPrefix(prefix).WithEncodingType(model::EncodingType::url);
    if (depth == ListDepth::shallow) request.SetDelimiter("/");
    const RequestContext listing = make_context("list", prefix);
    while (true) {
      const auto page = listing.unwrap(connection_.send(
          AccessMode::read, [&](const S3Client& client) { return client.ListObjectsV2(request); }));
      // The SDK parses any web page as an empty listing.
      if (page.GetName().empty()) listing.throw_not_s3_error();
      on_page(to_stored_objects(page));
      if (!page.GetIsTruncated()) return;
      const std::string& token = page.GetNextContinuationToken();
      if (token.empty() || token == request.GetContinuationToken()) listing.throw_not_s3_error();
      request.SetContinuationToken(token);
    }
  }

  StoredObject download(const std::string& key, const std::filesystem::path& file) const override {
    auto request = make_request<model::GetObjectRequest>(key);
    int error = 0;
    request.SetResponseStreamFactory([&] { return Aws::New<DownloadStream>("", file, error); });
    auto outcome = get_object(request);
    if (error != 0) {
      throw std::runtime_error(fmt::format("cannot download s3://{}/{} into {}: {}", name_, key,
                                           file.parent_path().string(),
                                           std::generic_category().message(error)));
    }
    const auto object = make_context("read", key).unwrap(std::move(outcome));
    return {key, std::filesystem::file_size(file), unquote_etag(object.GetETag())};
  }

  std::string read(const std::string& key, std::uint64_t offset,
                   std::uint64_t size) const override {
    auto request = make_request<model::GetObjectRequest>(key);
    request.SetRange(fmt::format("bytes={}-{}", offset, offset + size - 1));
    auto outcome = get_object(request);
    if (has_status(outcome, HttpResponseCode::REQUESTED_RANGE_NOT_SATISFIABLE)) return {};
    const RequestContext context = make_context("read", key);
    const auto object = context.unwrap(std::move(outcome));
    if (object.GetContentRange().empty() && offset > 0) context.throw_not_s3_error();
    std::string bytes(size, '\0');
    bytes.resize(object.GetBody().read(bytes.data(), size).gcount());
    return bytes;
  }

  void put(const std::string& key, ByteView bytes) const override {
    if (bytes.size() > kUploadPartBytes) {
      put_multipart(key, bytes);
    } else {
      make_context("write", key)
          .unwrap(put_object(make_request<model::PutObjectRequest>(key), bytes));
    }
  }

  std::optional<std::string> put_if_match(const std::string& key, const std::string& etag,
                                          ByteView bytes) const override {
    auto request = make_request<model::PutObjectRequest>(key);
    etag.empty() ? request.SetIfNoneMatch("*") : request.SetIfMatch('"' + etag + '"');
    auto outcome = put_object(std::move(request), bytes);
    const bool has_conflict =
        has_status(outcome, HttpResponseCode::PRECONDITION_FAILED) ||
        has_status(outcome, HttpResponseCode::CONFLICT) ||
        (!outcome.IsSuccess() && outcome.GetError().GetExceptionName() == "NoSuchKey");
    if (has_conflict) return std::nullopt;
    return unquote_etag(make_context("write", key).unwrap(std::move(outcome)).GetETag());
  }

  void remove(const std::string& key) const override {
    make_context("remove", key).unwrap(connection_.send(AccessMode::write, [&](auto& client) {
      return client.DeleteObject(make_request<model::DeleteObjectRequest>(key));
    }));
  }

 private:
  template <typename Request>
  Request make_request(const std::string& key) const {
    Request request;
    request.WithBucket(name_).WithKey(key);
    return request;
  }

  static bool has_status(const auto& outcome, HttpResponseCode status) {
    return !outcome.IsSuccess() && outcome.GetError().GetResponseCode() == status;
  }

  RequestContext make_context(std::string_view verb, const std::string& key) const {
    return {verb, name_, key, connection_};
  }

  model::GetObjectOutcome get_object(const model::GetObjectRequest& request) const {
    return connection_.send(AccessMode::read, [&](auto& s3) { return s3.GetObject(request); });
  }

  model::PutObjectOutcome put_object(model::PutObjectRequest request, ByteView bytes) const {
    return connection_.send(AccessMode::write, [&](const S3Client& client) {
      set_body(request, bytes);
      return client.PutObject(request);
    });
  }

  void put_multipart(const std::string& key, ByteView bytes) const {
    const auto write = [&](const auto& request) {
      return make_context("write", key).unwrap(connection_.send(AccessMode::write, request));
    };
    const auto upload = write([&](const S3Client& client) {
      return client.CreateMultipartUpload(make_request<model::CreateMultipartUploadRequest>(key));
    });
    const std::string& upload_id = upload.GetUploadId();
    try {
      model::CompletedMultipartUpload parts;
      for (int number = 1; !bytes.empty(); ++number) {
        const ByteView part = bytes.first(std::min(bytes.size(), kUploadPartBytes));
        const auto stored = write([&](const S3Client& client) {
          auto request = make_request<model::UploadPartRequest>(key);
          set_body(request, part);
          return client.UploadPart(request.WithUploadId(upload_id).WithPartNumber(number));
        });
        parts.AddParts(model::CompletedPart().WithPartNumber(number).WithETag(stored.GetETag()));
        bytes = bytes.subspan(part.size());
      }
      write([&](const S3Client& client) {
        return client.CompleteMultipartUpload(
            make_request<model::CompleteMultipartUploadRequest>(key)
                .WithUploadId(upload_id)
                .WithMultipartUpload(parts));
      });
    } catch (const std::runtime_error&) {
      // Parts of an incomplete upload are billed, although no listing shows them.
      connection_.send(AccessMode::write, [&](const S3Client& client) {
        return client.AbortMultipartUpload(
            make_request<model::AbortMultipartUploadRequest>(key).WithUploadId(upload_id));
      });
      throw;
    }
  }

  std::string name_;
  S3Connection connection_;
};

}  // namespace
}  // namespace lakelift::s3

lakelift::Bucket* lakelift::lakelift_new_bucket(const char* name) { return new s3::S3Bucket(name); }
