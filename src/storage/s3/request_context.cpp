#include "storage/s3/request_context.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"
#include "lakelift/error.h"

namespace lakelift::s3 {
namespace {

constexpr auto kCredentialErrorNames = std::to_array<std::string_view>(
    {"AuthorizationHeaderMalformed", "ExpiredToken", "InvalidAccessKeyId", "InvalidToken",
     "SignatureDoesNotMatch", "TokenRefreshRequired"});

constexpr const char* kEndpointHint = "try: checking AWS_ENDPOINT_URL, and that the server is up";
constexpr const char* kCredentialsHint =
    "try: checking AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";

// Returns the HTTP status and the error name, such as "403 AccessDenied".
std::string format_status(const S3Error& error) {
  const std::string& name = error.GetExceptionName();
  const std::string status = std::to_string(static_cast<int>(error.GetResponseCode()));
  return !name.empty() && std::ranges::all_of(name, is_letter) ? status + ' ' + name : status;
}

}  // namespace

std::string RequestContext::format_error(std::string_view cause) const {
  return fmt::format("cannot {} s3://{}/{}: {}", verb, bucket, key, cause);
}

std::string RequestContext::get_server_name() const {
  return connection.endpoint().empty() ? "Amazon S3" : connection.endpoint();
}

void RequestContext::throw_error(const S3Error& error) const {
  using Aws::Http::HttpResponseCode;
  const HttpResponseCode code = error.GetResponseCode();
  const std::string& name = error.GetExceptionName();
  const std::string status = format_status(error);
  const std::string server = get_server_name();
  const bool is_listing = verb == "list";

  // These two messages come from curl or the SDK, not the server, so they are safe to show.
  if (error.GetErrorType() == Aws::S3::S3Errors::NETWORK_CONNECTION) {
    throw InputError(format_error(fmt::format("the connection to {} failed", server)),
                     {std::string(trim(error.GetMessage())), kEndpointHint});
  }
  if (code == HttpResponseCode::REQUEST_NOT_MADE) {
    throw InputError(format_error("the AWS settings cannot be used"),
                     {error.GetMessage(), "try: checking AWS_REGION and AWS_ENDPOINT_URL"});
  }
  if (name == "NoSuchBucket") {
    throw InputError(format_error(fmt::format(R"({} has no bucket "{}")", server, bucket)),
                     {"try: checking the bucket's name, and AWS_ENDPOINT_URL"});
  }
  if (std::ranges::count(kCredentialErrorNames, name) > 0) {
    throw InputError(format_error(fmt::format("{} refuses the credentials ({})", server, status)),
                     {kCredentialsHint});
  }
  if (name == "NoSuchKey" && !is_listing)
    throw std::system_error(ENOENT, std::generic_category(), format_error(status));
  if (code == HttpResponseCode::FORBIDDEN || code == HttpResponseCode::UNAUTHORIZED) {
    if (verb == "read")
      throw std::system_error(EACCES, std::generic_category(), format_error(status));
    const char* detail = connection.is_anonymous() ? "without credentials, and none were found"
                                                   : "to these credentials";
    throw InputError(format_error(fmt::format("{} denies that {} ({})", server, detail, status)),
                     {kCredentialsHint});
  }
  const bool is_transient = error.ShouldRetry() || static_cast<int>(code) >= 500;
  const std::string cause = format_error(fmt::format("{} answers {}", server, status));
  if (is_listing && !is_transient) throw InputError(cause, {kEndpointHint});
  throw std::runtime_error(
      is_transient ? cause + "\n  try: again later, or with a higher AWS_MAX_ATTEMPTS" : cause);
}

void RequestContext::throw_not_s3_error() const {
  throw InputError(
      format_error(fmt::format("{} does not answer as an S3 server does", get_server_name())),
      {kEndpointHint});
}

}  // namespace lakelift::s3
