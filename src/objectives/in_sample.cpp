#include "objectives/in_sample.h"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace lakelift {
namespace {

// Records the scores that a search computes, so that attributing gains needs no further queries.
class ScoreCache : public Scorer {
 public:
  explicit ScoreCache(const Scorer& scorer) : scorer_(scorer) {}

  double score(std::span<const CandidateId> added) const override {
    const double score = scorer_.score(added);
    const std::scoped_lock lock(mutex_);
    return scores_[{added.begin(), added.end()}] = score;
  }
  std::vector<QueryOutcome> score_batch(
      std::span<const std::vector<CandidateId>> sets) const override {
    std::vector<QueryOutcome> outcomes = scorer_.score_batch(sets);
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < sets.size(); ++i)
      if (outcomes[i].score) scores_[sets[i]] = *outcomes[i].score;
    return outcomes;
  }
  double min_gain() const override { return scorer_.min_gain(); }
  std::size_t batch_size() const override { return scorer_.batch_size(); }

  bool empty() const { return scores_.empty(); }
  std::optional<double> find_score(std::span<const CandidateId> sorted_ids) const {
    const auto found = scores_.find({sorted_ids.begin(), sorted_ids.end()});
    return found == scores_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  const Scorer& scorer_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<CandidateId>, double> scores_;
};

// The score of each prefix of the selected columns, from the empty one; nullopt if never scored.
using PrefixScores = std::vector<std::optional<double>>;

// A search may select several columns as a group, so this also reorders them greedily by score.
PrefixScores look_up_prefix_scores(SearchResult& search, const ScoreCache& cache) {
  PrefixScores prefix_scores{search.baseline_score};
  std::vector<CandidateId>& selected = search.selected;
  for (std::size_t next = 0; next < selected.size(); ++next) {
    std::optional<double>& best = prefix_scores.emplace_back();
    for (std::size_t other = next; other < selected.size(); ++other) {
      std::swap(selected[next], selected[other]);
      const std::optional<double> score = cache.find_score(get_sorted_prefix(selected, next + 1));
      if (score > best)
        best = score;
      else
        std::swap(selected[next], selected[other]);
    }
  }
  return prefix_scores;
}

// Scores each prefix of the selected columns. For scorers with a custom search, which are cheap.
PrefixScores compute_prefix_scores(const SearchResult& search, const Scorer& scorer) {
  PrefixScores prefix_scores{search.baseline_score};
  for (std::size_t count = 1; count < search.selected.size(); ++count)
    prefix_scores.emplace_back(scorer.score(get_sorted_prefix(search.selected, count)));
  if (!search.selected.empty()) prefix_scores.emplace_back(search.final_score);
  return prefix_scores;
}

// Sets each column's gain. Columns that were only scored together split their gain equally.
void attribute_prefix_gains(const PrefixScores& scores, std::span<DiscoveredSource> columns) {
  for (std::size_t from = 0, to = 1; to < scores.size(); ++to) {
    if (!scores[to]) continue;
    for (std::size_t k = from; k < to; ++k)
      columns[k].gain = (*scores[to] - *scores[from]) / (to - from);
    from = to;
  }
}

class InSampleObjective : public Objective {
 public:
  InSampleObjective(ObjectiveInput input, InSampleScorerFactory make_scorer)
      : input_(std::move(input)), make_scorer_(std::move(make_scorer)) {}

  Selection select(const CandidateSet& candidates, const Selector& selector,
                   DeadlineMonitor& deadline) const override {
    const std::shared_ptr<const InSampleScorer> scorer = make_scorer_(candidates, deadline);
    const ScoreCache cache(*scorer);
    SelectionTask task{cache, candidates,
                       make_search_budget(input_.options, input_.dataset.task.scoring),
                       input_.dataset.labeled_rows};
    scorer->configure_task(task);
    SearchResult search = selector.select(task, deadline);
    // A custom search queries the scorer directly, which leaves the cache empty.
    const auto prefix_scores = cache.empty() ? compute_prefix_scores(search, *scorer)
                                             : look_up_prefix_scores(search, cache);

    const auto annotate = [this, scorer, search, prefix_scores](DiscoverResult& result) {
      result.purpose = scorer->purpose();
      result.metric = scorer->metric_name();
      result.utility = {search.baseline_score, search.final_score};
      result.searched_rows = input_.table.rows();
      attribute_prefix_gains(prefix_scores, result.columns);
      scorer->add_findings(search.selected, result);
    };
    return {search, search.selected, annotate};
  }

 private:
  ObjectiveInput input_;
  InSampleScorerFactory make_scorer_;
};

}  // namespace

std::unique_ptr<Objective> make_in_sample_objective(const ObjectiveInput& input,
                                                    InSampleScorerFactory make_scorer) {
  return std::make_unique<InSampleObjective>(input, std::move(make_scorer));
}

}  // namespace lakelift
