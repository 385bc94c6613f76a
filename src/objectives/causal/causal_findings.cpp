#include "objectives/causal/causal_findings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace lakelift {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array kCausalAssumptions{
    "nothing outside your table and the lake drives two of these columns",
    "no column affects itself by way of others, and no two effects cancel",
    "an effect mostly rises or mostly falls with its cause",
    "your rows were not selected by their outcome"};

class CausalRelationFormatter {
 public:
  CausalRelationFormatter(const CausalStudyAdapter& study, const CandidateSet& candidates)
      : study_(study), candidates_(candidates) {}

  std::string get_name(VariableId id) const {
    if (study_.is_base_feature(id)) return study_.get_base_name(id);
    const FeaturePlan& plan = candidates_.load_plan(study_.to_candidate_id(id));
    return fmt::format("{}:{}", plan.table().label(), plan.column_name());
  }

  std::string to_text(const CausalRelation& relation) const {
    const std::string subject = get_name(kTargetVariable);
    const std::vector<std::string> via = get_names(relation.intermediates);
    const auto path = via.empty() ? "directly" : fmt::format("through {}", fmt::join(via, ", "));
    const char* role = relation.direction == CausalDirection::cause ? "a cause" : "an effect";
    const std::string summary =
        relation.is_oriented
            ? fmt::format("{} of {}, {}", role, subject, path)
            : fmt::format("linked to {} {}, but the direction can't be told", subject, path);
    const double p_value = std::exp(-relation.last_edge.neg_log_p);
    return fmt::format(
        "{} ({}, p {})", summary,
        fmt::format(fmt::runtime(has_sign(relation) ? "correlation {:+.2f}" : "association {:.2f}"),
                    get_correlation(relation)),
        p_value < 1e-99 ? "< 1e-99" : fmt::format("= {:.0e}", p_value));
  }

  Json to_json(const CausalRelation& relation) const {
    const char* direction = relation.direction == CausalDirection::cause ? "cause" : "effect";
    return {{"relation", relation.is_oriented ? direction : "undecided"},
            {"through", get_names(relation.intermediates)},
            {"correlation", get_correlation(relation)},
            {"p_value", std::exp(-relation.last_edge.neg_log_p)},
            {"given", get_names(relation.last_edge.conditioned_on)},
            {"observations", relation.last_edge.unit_count}};
  }

  Json to_json_with_source(const CausalRelation& relation) const {
    Json source{{"table", nullptr}, {"column", get_name(relation.id)}};
    if (!study_.is_base_feature(relation.id)) {
      const FeaturePlan& plan = candidates_.load_plan(study_.to_candidate_id(relation.id));
      source = {{"table", plan.table().label()},
                {"column", plan.column_name()},
                {"description", plan.describe()}};
    }
    source.update(to_json(relation));
    return source;
  }

 private:
  std::vector<std::string> get_names(const VariableIds& ids) const {
    std::vector<std::string> names;
    for (const VariableId id : ids) names.push_back(get_name(id));
    return names;
  }

  bool has_sign(const CausalRelation& relation) const {
    const std::vector<CausalVariable>& variables = study_.data().variables;
    return !variables[relation.id].categorical && !variables[kTargetVariable].categorical;
  }

  double get_correlation(const CausalRelation& relation) const {
    const double correlation = relation.marginal.correlation;
    return has_sign(relation) ? correlation : std::abs(correlation);
  }

  const CausalStudyAdapter& study_;
  const CandidateSet& candidates_;
};

}  // namespace

void add_causal_findings(const CausalAnalysis& analysis, const CausalStudyAdapter& study,
                         const CandidateSet& candidates, std::span<const CandidateId> selected,
                         DiscoverResult& result) {
  const CausalRelationFormatter formatter(study, candidates);
  std::vector<std::string>& lines = result.findings.lines;
  auto others = Json::array();
  for (const CausalRelation& relation : analysis.relations) {
    const auto found = std::ranges::find_if(
        selected, [&](CandidateId id) { return study.to_variable_id(id) == relation.id; });
    if (found != selected.end()) {
      result.columns[found - selected.begin()].findings = {{formatter.to_text(relation)},
                                                           formatter.to_json(relation).dump()};
      continue;
    }
    others.push_back(formatter.to_json_with_source(relation));
    // An indirect, unoriented path is weak evidence, so it is reported in the JSON only.
    if (!relation.is_oriented && !relation.intermediates.empty()) continue;
    if (lines.empty()) lines.emplace_back("Other columns, of yours or not added:");
    lines.push_back(
        fmt::format("  {} is {}", formatter.get_name(relation.id), formatter.to_text(relation)));
  }
  if (!analysis.complete)
    lines.emplace_back("The search ended with columns still to test, so there may be more links.");
  lines.emplace_back("This comes from correlations, not from an experiment. It assumes that");
  for (const char* text : kCausalAssumptions) lines.push_back(fmt::format("  - {}", text));

  const Json json{{"other_relations", others},
                  {"complete", analysis.complete},
                  {"tests", analysis.test_count},
                  {"assumptions", kCausalAssumptions}};
  result.findings.json = json.dump();
}

}  // namespace lakelift
