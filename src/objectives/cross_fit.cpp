#include "objectives/cross_fit.h"

#include <atomic>
#include <optional>

#include "base/monitors.h"
#include "base/parallel.h"

namespace lakelift {
namespace {

// Reports progress as the number of finished searches, since several run concurrently.
class SearchProgressMonitor : public ForwardingMonitor {
 public:
  SearchProgressMonitor(Monitor& monitor, std::size_t search_count)
      : ForwardingMonitor(monitor), search_count_(search_count) {}

  void progress(std::string_view stage, std::size_t /*done*/, std::size_t /*total*/) override {
    parent().progress(stage, finished_count_, search_count_);
  }
  void mark_finished() { ++finished_count_; }

 private:
  std::size_t search_count_;
  std::atomic<std::size_t> finished_count_ = 0;
};

}  // namespace

CrossFitResult run_cross_fit(const FoldSearch& search, std::vector<Fold> folds,
                             const RowList& labeled_rows, Monitor& monitor) {
  // The search on all rows runs second: an out-of-sample estimate needs one fold to finish first.
  constexpr std::size_t kFullSearchIndex = 1;
  folds.insert(folds.begin() + kFullSearchIndex, {.train = labeled_rows});

  std::vector<std::optional<SearchResult>> results(folds.size());
  SearchProgressMonitor progress(monitor, folds.size());
  std::atomic<std::size_t> next = 0;
  parallel_for(folds.size(), [&](std::size_t /*any*/) {
    const std::size_t k = next++;
    if (k > 0 && monitor.stop_requested()) return;
    const RowList& rows = folds[k].train;
    const double train_fraction = static_cast<double>(rows.size()) / labeled_rows.size();
    results[k] = search(rows, train_fraction, progress);
    progress.mark_finished();
  });

  const auto is_finished = [&](std::size_t k) {
    return results[k] && results[k]->stop_reason != StopReason::interrupted;
  };
  const std::size_t final_index = is_finished(kFullSearchIndex) ? kFullSearchIndex : 0;
  CrossFitResult fit{*results[final_index], folds[final_index].train};
  for (std::size_t k = 0; k < folds.size(); ++k) {
    if (!is_finished(k)) fit.search.stop_reason = StopReason::interrupted;
    if (k == kFullSearchIndex || (k > 0 && !(is_finished(k) && is_finished(0)))) continue;
    fit.outer_folds.push_back({folds[k], results[k]->selected});
    fit.fold_query_count += results[k]->query_count;
  }
  return fit;
}

}  // namespace lakelift
