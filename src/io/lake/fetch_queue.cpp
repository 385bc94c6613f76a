#include "io/lake/fetch_queue.h"

#include <algorithm>
#include <utility>

namespace lakelift {
namespace {

// Requests are I/O-bound, so this exceeds the typical core count.
constexpr std::size_t kFetchThreadCount = 16;
constexpr std::size_t kMaxPrefetchFiles = 4 * kFetchThreadCount;
constexpr std::uint64_t kMaxPrefetchBytes = std::uint64_t{256} << 20;

}  // namespace

FetchQueue::FetchQueue(const LakeFiles& lake, std::span<const LakeFile> files)
    : lake_(lake), files_(files) {
  if (!lake_.is_remote()) return;
  while (threads_.size() < std::min(kFetchThreadCount, files_.size()))
    threads_.emplace_back([this](const std::stop_token& stop) { run_prefetch_loop(stop); });
}

LocalFile FetchQueue::take(std::size_t i) {
  if (threads_.empty()) {
    if (i + kMaxPrefetchFiles < files_.size()) lake_.prefetch(files_[i + kMaxPrefetchFiles]);
    return lake_.fetch(files_[i]);
  }
  std::unique_lock lock(mutex_);
  requested_end_ = std::max(requested_end_, i + 1);
  changed_.notify_all();
  changed_.wait(lock, [&] { return next_index_ > i; });
  std::future<LocalFile> fetched = std::move(prefetched_.extract(i).mapped());
  prefetched_bytes_ -= files_[i].size;
  lock.unlock();
  changed_.notify_all();
  return fetched.get();
}

bool FetchQueue::has_work() const {
  if (next_index_ < requested_end_) return true;
  return next_index_ < files_.size() && prefetched_.size() < kMaxPrefetchFiles &&
         prefetched_bytes_ + files_[next_index_].size <= kMaxPrefetchBytes;
}

void FetchQueue::run_prefetch_loop(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return has_work(); }) && !stop.stop_requested()) {
    const LakeFile& file = files_[next_index_];
    std::packaged_task<LocalFile()> fetch([&] { return lake_.fetch(file); });
    prefetched_.emplace(next_index_++, fetch.get_future());
    prefetched_bytes_ += file.size;
    lock.unlock();
    changed_.notify_all();
    std::exchange(fetch, {})();  // destroy the task, or it keeps the local copy on disk
    lock.lock();
  }
}

}  // namespace lakelift
