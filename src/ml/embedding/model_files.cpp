#include <cstdlib>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "lakelift/error.h"
#include "ml/embedding/embeddings.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kModelId = "Xenova/all-MiniLM-L6-v2";
constexpr std::string_view kModelCacheName = "models--Xenova--all-MiniLM-L6-v2";
constexpr const char* kVocabularyFile = "vocab.txt";
constexpr const char* kWeightsFile = "onnx/model.onnx";

std::string get_env_or(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no setenv() calls
  return value && *value ? value : fallback;
}

// Follows the conventions of the Hugging Face clients, with which the cache is shared.
fs::path get_hub_cache_directory() {
  const std::string cache_home = get_env_or("XDG_CACHE_HOME", get_env_or("HOME", "") + "/.cache");
  return get_env_or("HF_HUB_CACHE", get_env_or("HF_HOME", cache_home + "/huggingface") + "/hub");
}

std::optional<ModelFiles> find_model_files(const fs::path& directory) {
  std::error_code ignored;
  if (!fs::is_regular_file(directory / kVocabularyFile, ignored)) return std::nullopt;
  for (const char* weights : {"model.onnx", kWeightsFile}) {
    if (fs::is_regular_file(directory / weights, ignored))
      return ModelFiles{directory / kVocabularyFile, directory / weights};
  }
  return std::nullopt;
}

std::runtime_error make_download_error(std::string_view cause) {
  return std::runtime_error(
      fmt::format("cannot download {}: {}\n  try: --semantic-model with a directory that has it",
                  kModelId, cause));
}

// Runs curl on the repository's file `name`, and returns its standard output.
std::string request_hub_file(std::string_view revision, const char* name,
                             std::vector<std::string> options, Monitor& monitor) {
  const std::string url =
      fmt::format("{}/{}/resolve/{}/{}", get_env_or("HF_ENDPOINT", "https://huggingface.co"),
                  kModelId, revision, name);
  options.insert(options.begin(),
                 {"/usr/bin/env", "curl", "--fail", "--silent", "--show-error", "--location",
                  "--connect-timeout", "30", "--speed-time", "300", "--url", url});
  const auto curl = run_process(std::move(options), [&] { return monitor.stop_requested(); });
  if (curl.was_stopped || curl.signal != 0) throw make_download_error("it was interrupted");
  if (curl.exit_code != 0) throw make_download_error(trim(curl.stderr_text));
  return curl.stdout_text;
}

// The commit becomes a directory name, so anything but a hexadecimal hash is rejected.
std::string parse_commit_header(std::string_view headers) {
  constexpr std::string_view kHeaderName = "\nx-repo-commit:";
  constexpr std::size_t kHashLength = 40;
  const std::size_t position = headers.find(kHeaderName);
  const std::string_view commit =
      position < headers.size()
          ? trim(headers.substr(position + kHeaderName.size())).substr(0, kHashLength)
          : "";
  if (commit.size() < kHashLength || commit.find_first_not_of("0123456789abcdef") < kHashLength)
    throw make_download_error("the server did not say which revision it has");
  return std::string(commit);
}

// Each file is written atomically, so concurrent downloads are safe.
fs::path download_snapshot(const fs::path& repository, Monitor& monitor) {
  const std::string offline = to_lower(get_env_or("HF_HUB_OFFLINE", ""));
  if (offline == "1" || offline == "true" || offline == "yes" || offline == "on")
    throw make_download_error("HF_HUB_OFFLINE is set");
  monitor.notice(fmt::format("downloading {} (90 MB) to {}", kModelId, repository.string()));
  const std::string commit =
      parse_commit_header(to_lower(request_hub_file("main", kVocabularyFile, {"--head"}, monitor)));

  fs::path snapshot = repository / "snapshots" / commit;
  for (const char* name : {kVocabularyFile, kWeightsFile}) {
    fs::create_directories((snapshot / name).parent_path());
    AtomicFileWriter file(snapshot / name);
    request_hub_file(commit, name, {"--output", file.temporary_path().string()}, monitor);
    file.commit();
  }
  fs::create_directories(repository / "refs");
  AtomicFileWriter main_ref(repository / "refs" / "main");
  main_ref.write(commit);
  main_ref.commit();
  return snapshot;
}

}  // namespace

ModelFiles locate_model(const fs::path& directory) {
  if (const auto files = find_model_files(directory)) return *files;
  throw InputError(fmt::format("there is no sentence model in {}", directory.string()),
                   {"try: a directory with vocab.txt, and model.onnx or onnx/model.onnx"});
}

ModelFiles fetch_default_model(Monitor& monitor) {
  const fs::path repository = get_hub_cache_directory() / kModelCacheName;
  std::string commit;
  std::ifstream(repository / "refs" / "main") >> commit;
  if (const auto files = find_model_files(repository / "snapshots" / commit)) return *files;
  return locate_model(download_snapshot(repository, monitor));
}

}  // namespace lakelift
