#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <aws/s3/S3Client.h>

#include "base/cache.h"

namespace lakelift::s3 {

using Aws::S3::S3Client;
using Aws::S3::S3Error;

// Selects the stall timeout, which is longer for storing an object than for serving one.
enum class AccessMode { read, write };

// The SDK clients for one bucket, configured like the AWS CLI. Thread-safe.
class S3Connection {
 public:
  // Throws InputError if an AWS setting is invalid.
  S3Connection();

  // Empty for Amazon S3.
  const std::string& endpoint() const { return config_.endpointOverride; }
  bool is_anonymous() const { return is_anonymous_; }

  // Returns `request(client)`. Retries once if the error says that the bucket is in another region.
  auto send(AccessMode mode, auto request) const {
    const std::string region = get_region();
    auto outcome = request(get_client(mode, region));
    if (outcome.IsSuccess() || !update_region(outcome.GetError(), region)) return outcome;
    return request(get_client(mode, get_region()));
  }

 private:
  const S3Client& get_client(AccessMode mode, const std::string& region) const;
  std::string get_region() const;
  // If `error` names a region other than `region`, stores it and returns true.
  bool update_region(const S3Error& error, const std::string& region) const;

  Aws::S3::S3ClientConfiguration config_;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials_;
  bool is_anonymous_;

  mutable ConcurrentCache<std::pair<AccessMode, std::string>, std::unique_ptr<S3Client>> clients_;
  mutable std::mutex region_mutex_;
  mutable std::string region_;
};

}  // namespace lakelift::s3
