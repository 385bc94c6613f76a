#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "stats/residuals.h"
#include "table/feature.h"

namespace lakelift {

using IdSpan = std::span<const CandidateId>;
using QueryBatch = std::span<const std::vector<CandidateId>>;  // one set of ids per query

// Scorer::score() may throw either exception. The search then ends with its best result so far.
class ScorerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
class QueryCanceled : public std::runtime_error {
 public:
  QueryCanceled() : std::runtime_error("interrupted before the goal gave a score") {}
};

// The result of one query in a batch. If both fields are empty, the query was canceled.
struct QueryOutcome {
  std::optional<double> score{};
  std::string error_message{};
};

// The function that a selector maximizes (METAM's "task"). One call of score() is one query.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // Returns the utility of the input table joined with `added`, in the objective's units; higher is
  // better. `added` is sorted, distinct and may be empty. Deterministic and thread-safe.
  virtual double score(IdSpan added) const = 0;

  // Scores all `sets`, by default on local threads. A failed query does not cancel the others, so
  // the result is independent of timing. A scorer that wraps another must forward this call.
  virtual std::vector<QueryOutcome> score_batch(QueryBatch sets) const {
    std::vector<QueryOutcome> outcomes(sets.size());
    parallel_for(sets.size(), [&](std::size_t i) {
      try {
        outcomes[i].score = score(sets[i]);
      } catch (const ScorerError& error) {
        outcomes[i].error_message = error.what();
      } catch (const QueryCanceled&) {
        outcomes[i] = {};
      }
    });
    return outcomes;
  }

  // Returns the smallest score gain that justifies adding a column. Smaller gains count as noise.
  virtual double min_gain() const { return 0; }

  // Returns how many queries a selector should batch, for slow single-threaded queries. It affects
  // the selection, so it must not depend on the thread count.
  virtual std::size_t batch_size() const { return 1; }
};

// Returns `ids` sorted, as Scorer::score() requires.
inline std::vector<CandidateId> to_sorted_ids(IdSpan ids) {
  std::vector<CandidateId> sorted(ids.begin(), ids.end());
  std::ranges::sort(sorted);
  return sorted;
}

// Returns the first `count` of `ids`, sorted.
inline std::vector<CandidateId> get_sorted_prefix(IdSpan ids, std::size_t count) {
  return to_sorted_ids(ids.first(count));
}

// The result of one query of a ResidualScorer.
struct Evaluation {
  double score = 0;
  Residuals residuals;  // centered
};

// A scorer that also returns residuals, so that candidates can be screened without queries.
class ResidualScorer : public Scorer {
 public:
  // Runs one query. The residuals must be out-of-sample.
  virtual Evaluation evaluate(IdSpan added) const = 0;
  double score(IdSpan added) const final { return evaluate(added).score; }

  virtual const Observations& observations() const = 0;

  // Returns the gain below which a column is not worth adding, even if the gain is significant.
  virtual double negligible_gain() const = 0;
};

}  // namespace lakelift
