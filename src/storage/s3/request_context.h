#pragma once

#include <string>
#include <string_view>

#include "storage/s3/connection.h"

namespace lakelift::s3 {

// Describes a request for error messages, as in "cannot list s3://bucket/prefix".
struct RequestContext {
  std::string_view verb;
  const std::string& bucket;
  const std::string& key;
  const S3Connection& connection;

  // Throws the exception that Bucket documents for `error`. The message omits the server's response
  // text, which may contain the request's credentials.
  [[noreturn]] void throw_error(const S3Error& error) const;
  // Throws InputError for a response that the SDK accepted but that is not valid S3.
  [[noreturn]] void throw_not_s3_error() const;

  // Returns the result of `outcome`, or throws its error.
  auto unwrap(auto outcome) const {
    if (!outcome.IsSuccess()) throw_error(outcome.GetError());
    return std::move(outcome.GetResultWithOwnership());
  }

 private:
  std::string format_error(std::string_view cause) const;
  std::string get_server_name() const;
};

}  // namespace lakelift::s3
