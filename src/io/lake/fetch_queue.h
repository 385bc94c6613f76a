#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <stop_token>
#include <thread>
#include <vector>

#include "io/lake/lake_files.h"

namespace lakelift {

// Returns lake files on request while prefetching the next ones, so that readers do not block on
// disk or network. Prefetching is bounded in both files and bytes. Thread-safe.
class FetchQueue {
 public:
  // `lake` and `files` must outlive the queue.
  FetchQueue(const LakeFiles& lake, std::span<const LakeFile> files);

  // Like LakeFiles::fetch() for file `i`. Call at most once per file, roughly in order.
  LocalFile take(std::size_t i);

 private:
  void run_prefetch_loop(const std::stop_token& stop);
  bool has_work() const;

  const LakeFiles& lake_;
  std::span<const LakeFile> files_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t next_index_ = 0;     // first file whose fetch has not started
  std::size_t requested_end_ = 0;  // one past the highest requested index
  std::map<std::size_t, std::future<LocalFile>> prefetched_;
  std::uint64_t prefetched_bytes_ = 0;

  std::vector<std::jthread> threads_;  // declared last so that they are joined first
};

}  // namespace lakelift
