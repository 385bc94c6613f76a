#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "lakelift/error.h"
#include "objectives/causal/causal_findings.h"
#include "objectives/in_sample.h"
#include "objectives/parameters.h"
#include "selection/forward/forward_selection.h"

namespace lakelift {
namespace {

// High-cardinality text, such as the nearest airport, identifies a location and is not a cause.
bool is_usable_variable(const Candidate& candidate) {
  return candidate.match_rate >= kMinCausalMatchRate &&
         (!candidate.categorical || std::ranges::max(candidate.bins) <= kMaxIndicatorCount);
}

class CausalScorer : public InSampleScorer {
 public:
  CausalScorer(const ObjectiveInput& input, const CandidateSet& candidates,
               CausalDirection direction)
      : candidates_(candidates),
        direction_(direction),
        study_(input.dataset, input.options, candidates) {}

  std::string metric_name() const override { return "linked_strength"; }
  std::string purpose() const override {
    const std::string& target = study_.get_base_name(kTargetVariable);
    if (direction_ == CausalDirection::cause) return "to tell what drives " + target;
    return fmt::format("to tell what a change in {} affects", target);
  }

  // A sum rather than a count, so that a true cause scores higher than a proxy for it.
  double score(std::span<const CandidateId> added) const override {
    const CausalAnalysis analysis = get_analysis(added);
    double sum = 0;
    for (const CausalRelation& relation : analysis.relations) {
      if (is_relevant(relation) &&
          std::ranges::count(added, study_.to_candidate_id(relation.id)) > 0)
        sum += std::abs(relation.marginal.correlation);
    }
    return sum;
  }

  void configure_task(SelectionTask& task) const override {
    task.custom_search = std::bind_front(&CausalScorer::run_search, this);
  }

  void add_findings(std::span<const CandidateId> selected, DiscoverResult& result) const override {
    add_causal_findings(get_analysis(selected), study_, candidates_, selected, result);
  }

 private:
  // Analyzes all the candidates once; each query then reads its score from that analysis.
  SearchResult run_search(const SearchBudget& budget, Monitor& monitor) const {
    full_analysis_ = run_analysis(make_row_range(0, candidates_.size()), monitor);
    std::vector<CandidateId> relevant_ids;
    for (const CausalRelation& relation : full_analysis_->relations)
      if (is_relevant(relation)) relevant_ids.push_back(study_.to_candidate_id(relation.id));
    SearchResult result = add_in_order(*this, relevant_ids, budget);
    if (monitor.stop_requested()) result.stop_reason = StopReason::interrupted;
    return result;
  }

  // Excludes indirect, unoriented paths, which mostly lead to other versions of the same measure.
  bool is_relevant(const CausalRelation& relation) const {
    return relation.direction == direction_ && !study_.is_base_feature(relation.id) &&
           (relation.is_oriented || relation.intermediates.empty());
  }

  CausalAnalysis run_analysis(std::span<const CandidateId> ids, Monitor& monitor) const {
    VariableIds usable;
    for (const CandidateId id : ids)
      if (is_usable_variable(candidates_.load(id))) usable.push_back(study_.to_variable_id(id));
    return discover_causal_relations(study_.data(), kTargetVariable, direction_, usable, monitor);
  }

  CausalAnalysis get_analysis(std::span<const CandidateId> added) const {
    return full_analysis_ ? *full_analysis_ : run_analysis(added, get_null_monitor());
  }

  const CandidateSet& candidates_;
  CausalDirection direction_;
  CausalStudyAdapter study_;
  mutable std::optional<CausalAnalysis> full_analysis_;  // set by run_search()
};

std::unique_ptr<Objective> make_causal_objective(const ObjectiveInput& input,
                                                 CausalDirection direction) {
  if (input.options.target.empty()) {
    throw InputError(
        fmt::format("the goal \"{}\" needs a column to ask about", input.options.goal.name),
        {"try: --target COL, with the column to change (what-if) or to reach (how-to)"});
  }
  return make_in_sample_objective(input, [=](const CandidateSet& candidates, Monitor&) {
    return std::make_unique<CausalScorer>(input, candidates, direction);
  });
}

}  // namespace

std::unique_ptr<Objective> make_what_if_objective(const ObjectiveInput& input) {
  return make_causal_objective(input, CausalDirection::effect);
}

std::unique_ptr<Objective> make_how_to_objective(const ObjectiveInput& input) {
  return make_causal_objective(input, CausalDirection::cause);
}

}  // namespace lakelift
