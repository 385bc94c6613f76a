#include "ml/fairness.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/discover_result.h"
#include "api/parameters.h"
#include "base/text.h"
#include "features/filter_candidates.h"

namespace lakelift {
namespace {

class FairnessReport {
 public:
  FairnessReport(const SensitiveProxies& proxies, const CandidateStore& store, Findings& findings)
      : store_(store),
        proxies_(proxies),
        sensitive_(proxies.sensitive_column),
        findings_(findings),
        json_{{"sensitive", sensitive_}, {"groups", proxies_.groups.names}} {}

  void add_disparity(const Target& target, const HeldOutPredictions& held_out, bool has_columns) {
    const SensitiveGroups& groups = proxies_.groups;
    const Disparity before = compute_disparity(groups, target, held_out.rows, held_out.before);
    const Disparity after =
        has_columns ? compute_disparity(groups, target, held_out.rows, held_out.after) : before;
    add_metric("disparity", "Disparity", before.demographic_parity, after.demographic_parity,
               target.class_count > 0 ? "how often a class is predicted" : "the mean prediction");
    if (target.class_count > 0)
      add_metric("equalized_odds", "Equalized odds difference", before.equalized_odds,
                 after.equalized_odds, "the recall of a class");
  }

  void add_proxies(bool is_prediction) {
    const std::vector<std::size_t> ranked = rank_proxies();
    json_["proxy_count"] = ranked.size();
    json_["proxies"] = JsonObject::array();
    std::string listing;
    for (std::size_t k = 0; k < std::min(ranked.size(), kMaxProxiesInJson); ++k) {
      const FeaturePlan& plan = store_.load_plan(ranked[k]);
      const float association = proxies_.associations[ranked[k]];
      json_["proxies"].push_back({{"table", plan.table().label()},
                                  {"column", plan.column_name()},
                                  {"association", association}});
      if (k < kMaxProxiesInText)
        listing += fmt::format("{} {} ({:.2f})", k > 0 ? "," : ":", format_reject_value(plan),
                               association);
    }
    findings_.lines.push_back(
        ranked.empty()
            ? fmt::format("No lake column is a proxy for {}.", sensitive_)
            : fmt::format("Left out {} that could be a proxy for {}{}{}",
                          format_count(ranked.size(), "lake column"), sensitive_, listing,
                          ranked.size() > kMaxProxiesInText ? ", and more." : "."));
    json_["own_proxies"] = proxies_.input_columns;
    if (!proxies_.input_columns.empty()) {
      findings_.lines.push_back(fmt::format("Proxies among your own columns: {}{}.",
                                            format_name_list(proxies_.input_columns),
                                            is_prediction ? "; --ignore COL leaves one out" : ""));
    }
  }

  void finish() {
    JsonObject merged = JsonObject::parse(findings_.json);
    merged["fairness"] = json_;
    findings_.json = merged.dump(-1, ' ', false, JsonObject::error_handler_t::replace);
  }

 private:
  using JsonObject = nlohmann::ordered_json;

  void add_metric(const char* field, std::string_view title, std::optional<double> before,
                  std::optional<double> after, std::string_view description) {
    if (!before) {
      json_[field] = nullptr;
      findings_.lines.push_back(
          fmt::format("{} by {}: too few held-out rows in its groups to tell.", title, sensitive_));
      return;
    }
    json_[field] = {{"before", *before}, {"after", *after}};
    findings_.lines.push_back(
        fmt::format("{} {:.3f} → {:.3f}  (the largest difference by {} in {})", title, *before,
                    *after, sensitive_, description));
  }

  // Returns one candidate for each proxy lake column, by descending association.
  std::vector<std::size_t> rank_proxies() const {
    const auto& associations = proxies_.associations;
    std::vector<std::size_t> ranked;
    for (std::size_t i = 0; i < associations.size(); ++i)
      if (proxies_.contains(i)) ranked.push_back(i);
    std::ranges::stable_sort(ranked, std::greater(), [&](auto i) { return associations[i]; });
    std::set<std::string> seen;
    std::erase_if(ranked, [&](auto i) {
      return !seen.insert(format_reject_value(store_.load_plan(i))).second;
    });
    return ranked;
  }

  const CandidateStore& store_;
  const SensitiveProxies& proxies_;
  const std::string& sensitive_;
  Findings& findings_;
  JsonObject json_;
};

}  // namespace

void add_fairness_report(const SensitiveProxies& proxies, const CandidateStore& store,
                         const Selection& selection, const Target& target, DiscoverResult& result) {
  FairnessReport report(proxies, store, result.findings);
  const std::optional<HeldOutPredictions>& held_out = selection.predictions;
  if (held_out) report.add_disparity(target, *held_out, !result.columns.empty());
  report.add_proxies(held_out.has_value());
  report.finish();
}

}  // namespace lakelift
