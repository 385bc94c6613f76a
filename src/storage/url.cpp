#include "storage/url.h"

#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "base/text.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Python's pathlib turns s3://bucket into s3:/bucket, which must not be treated as a local path.
constexpr std::string_view kS3Scheme = "s3:/";

bool has_s3_scheme(std::string_view text) {
  return to_lower(text.substr(0, kS3Scheme.size())) == kS3Scheme;
}

bool is_alphanumeric_or(std::string_view text, std::string_view extra_chars) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || is_digit(c) || extra_chars.find(c) != std::string_view::npos;
  });
}

}  // namespace

bool is_url(const std::filesystem::path& location) {
  const std::string_view text = location.native();
  const std::size_t end = text.find("://");
  return has_s3_scheme(text) ||
         (end != std::string_view::npos && is_alphanumeric_or(text.substr(0, end), "+"));
}

void check_is_local(const std::filesystem::path& location, std::string_view description) {
  if (!is_url(location)) return;
  throw InputError(
      fmt::format("{} cannot be given by a URL; only a lake or an index can", description),
      {"try: a path on this machine"});
}

S3Url S3Url::parse(const std::filesystem::path& location) {
  const std::string hint = "try: s3://bucket/prefix";
  std::string_view rest = location.native();
  if (!has_s3_scheme(rest)) {
    throw InputError(
        fmt::format("{}:// is not supported", rest.substr(0, rest.find(':'))),
        {hint + ", with the server's address in AWS_ENDPOINT_URL unless it is Amazon's"});
  }
  rest.remove_prefix(kS3Scheme.size());
  consume_prefix(rest, "/");
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  const bool has_query = rest.find('=', rest.find('?')) != std::string_view::npos;
  if (bucket.find_first_of(":@") != std::string_view::npos || has_query) {
    throw InputError(
        "an s3:// URL may hold no credentials, port or settings",
        {hint + ", with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL set"});
  }
  if (!is_alphanumeric_or(bucket, ".-_"))
    throw InputError("the s3:// URL does not start with the name of a bucket", {hint});

  rest.remove_prefix(bucket.size());
  consume_prefix(rest, "/");
  while (rest.ends_with('/')) rest.remove_suffix(1);
  if (rest.empty()) return {std::string(bucket), ""};
  if (!is_safe_relative_path(rest)) {
    throw InputError(fmt::format("the prefix in the bucket {} is not a plain path", bucket),
                     {R"(try: one without "//", "." or "..")"});
  }
  return {std::string(bucket), std::string(rest) + '/'};
}

std::string S3Url::to_string() const {
  std::string url = fmt::format("s3://{}/{}", bucket, prefix);
  url.pop_back();
  return url;
}

bool S3Url::is_within(const S3Url& parent) const {
  return bucket == parent.bucket && prefix.starts_with(parent.prefix);
}

bool is_safe_relative_path(std::string_view key) {
  if (key.find('\0') != std::string_view::npos) return false;
  while (true) {
    const std::string_view name = key.substr(0, key.find('/'));
    if (name.empty() || name == "." || name == ".." || name.size() > NAME_MAX) return false;
    if (name.size() == key.size()) return true;
    key.remove_prefix(name.size() + 1);
  }
}

}  // namespace lakelift
