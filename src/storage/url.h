#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace lakelift {

// Returns whether `location` is a URL, of any scheme, rather than a path.
bool is_url(const std::filesystem::path& location);

// Throws InputError if `location` is a URL. `description` names it in the message: "a table".
void check_is_local(const std::filesystem::path& location, std::string_view description);

// A bucket and a key prefix: the S3 equivalent of a directory.
struct S3Url {
  // Throws InputError. The message never includes the URL, which may contain a credential.
  static S3Url parse(const std::filesystem::path& location);

  // Returns "s3://bucket/prefix", without a trailing slash.
  std::string to_string() const;
  // Returns whether this URL is `parent` or lies under it.
  bool is_within(const S3Url& parent) const;

  std::string bucket;
  std::string prefix;  // empty, or ends with a slash
};

// Returns whether `key` is a normalized relative path, which cannot escape its directory.
bool is_safe_relative_path(std::string_view key);

}  // namespace lakelift
