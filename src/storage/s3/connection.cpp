#include "storage/s3/connection.h"

#include <filesystem>

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/config/EndpointResolver.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "lakelift/error.h"
#include "storage/bucket.h"
#include "storage/parameters.h"

namespace lakelift::s3 {
namespace {

namespace fs = std::filesystem;
using Aws::Environment::GetEnv;

// The SDK is never shut down. Its logging stays off, because requests contain credentials.
void init_sdk() {
  static std::once_flag started;
  std::call_once(started, [] {
    static Aws::SDKOptions options;
    options.httpOptions.compliantRfc3986Encoding = true;
    // Only some credential providers use these threads; the default is one per core.
    options.ioOptions.clientBootstrap_create_fn = [] {
      Aws::Crt::Io::EventLoopGroup loop(1);
      Aws::Crt::Io::DefaultHostResolver resolver(loop, 8, 30);
      return std::make_shared<Aws::Crt::Io::ClientBootstrap>(loop, resolver);
    };
    Aws::InitAPI(options);
  });
  Aws::Config::ReloadCachedConfigFile();
  Aws::Config::ReloadCachedCredentialsFile();
}

// Returns the CA bundle's path, or "" for curl's built-in default. That default does not exist
// where a wheel is installed, so the wheel includes its own bundle.
std::string find_ca_bundle(const std::string& profile) {
  for (const std::string& path :
       {GetEnv("AWS_CA_BUNDLE"), Aws::Config::GetCachedConfigValue(profile, "ca_bundle"),
        GetEnv("SSL_CERT_FILE")}) {
    if (!path.empty()) return path;
  }
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&lakelift_new_bucket), &plugin);
  const fs::path bundled = fs::path(plugin.dli_fname).replace_filename("lakelift-cacert.pem");
  return fs::exists(bundled) ? bundled : "";
}

// The SDK ignores a missing profile, and would then use an unintended endpoint or identity.
void check_profile(const std::string& profile) {
  if (profile == "default" || Aws::Config::HasCachedConfigProfile(profile) ||
      Aws::Config::HasCachedCredentialsProfile(profile)) {
    return;
  }
  throw InputError(fmt::format(R"(there is no AWS profile "{}")", profile),
                   {"try: AWS_PROFILE with a name from `aws configure list-profiles`"});
}

Aws::S3::S3ClientConfiguration load_client_config() {
  init_sdk();
  check_profile(Aws::Auth::GetConfigProfileName());
  Aws::S3::S3ClientConfiguration config;
  // The SDK leaves these two fields uninitialized, yet copies them.
  config.credentialProviderConfig.imdsConfig.disableImds = config.disableIMDS;
  config.credentialProviderConfig.imdsConfig.disableImdsV1 = config.disableImdsV1;
  config.endpointOverride = Aws::Config::EndpointResolver::EndpointSource("s3", config.profileName);
  if (config.endpointOverride.find_first_of("@?") != std::string::npos) {
    throw InputError("the S3 endpoint's address may hold no credentials or settings",
                     {"try: AWS_ENDPOINT_URL=https://host:port, with AWS_ACCESS_KEY_ID and "
                      "AWS_SECRET_ACCESS_KEY set"});
  }
  // Other S3 servers rarely support virtual-hosted buckets or all of Amazon's checksums.
  config.useVirtualAddressing = config.endpointOverride.empty();
  config.checksumConfig = {Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED,
                           Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED};
  config.caFile = find_ca_bundle(config.profileName);
  config.allowSystemProxy = true;
  config.connectTimeoutMs = kS3ConnectTimeoutMs;
  config.maxConnections = kS3MaxConnections;
  return config;
}

}  // namespace

S3Connection::S3Connection()
    : config_(load_client_config()),
      credentials_(std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(
          config_.ResolveCredentialProviderConfig())),
      is_anonymous_(credentials_->GetAWSCredentials().IsEmpty()),
      region_(config_.region) {
  // A public bucket needs no credentials, and the chain would search for them on every request.
  if (is_anonymous_) credentials_ = std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
}

const S3Client& S3Connection::get_client(AccessMode mode, const std::string& region) const {
  return *clients_.get({mode, region}, [&] {
    Aws::S3::S3ClientConfiguration config = config_;
    config.region = region;
    // The SDK's legacy retry mode would take 30 seconds to fail on a wrong endpoint.
    config.retryStrategy = Aws::Client::InitRetryStrategy("standard");
    config.requestTimeoutMs =
        mode == AccessMode::read ? kS3ReadStallTimeoutMs : kS3WriteStallTimeoutMs;
    return std::make_unique<S3Client>(credentials_, nullptr, config);
  });
}

std::string S3Connection::get_region() const {
  const std::scoped_lock lock(region_mutex_);
  return region_;
}

bool S3Connection::update_region(const S3Error& error, const std::string& region) const {
  const auto& headers = error.GetResponseHeaders();
  const auto header = headers.find("x-amz-bucket-region");
  if (header == headers.end() || header->second.empty() || header->second == region) return false;
  const std::scoped_lock lock(region_mutex_);
  region_ = header->second;
  return true;
}

}  // namespace lakelift::s3
