#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/cache.h"
#include "base/parallel.h"
#include "base/text.h"
#include "execution/augment.h"
#include "execution/executor.h"
#include "io/table_data.h"
#include "lakelift/error.h"
#include "objectives/column_usage.h"
#include "objectives/in_sample.h"
#include "objectives/linking/entity_linker.h"
#include "selection/forward/forward_selection.h"
#include "table/words.h"

namespace lakelift {
namespace {

// Adjacent candidates in the store have joins in common, so they are executed in batches.
constexpr std::size_t kLinkingBatchSize = 128;

const InputTable& get_entity_table(const LinkingOptions& options) {
  return *options.entities->data().input;
}

std::optional<std::size_t> find_column_by_name(const InputTable& table, std::string_view name) {
  const auto found = std::ranges::find(table.names(), fold_text(name), fold_text);
  if (found == table.names().end()) return std::nullopt;
  return found - table.names().begin();
}

// The indexes of the name and id columns of the entity table.
struct EntityColumns {
  std::size_t name = 0;
  std::size_t id = 0;

  explicit EntityColumns(const LinkingOptions& options) {
    const InputTable& table = get_entity_table(options);
    const auto make_error = [&](std::string_view content, std::string_view flag) {
      return InputError(
          fmt::format("cannot tell which column of {} holds the {}", table.label(), content),
          {"its columns: " + format_name_list(table.names()), fmt::format("try: {} COL", flag)});
    };
    std::optional<std::size_t> names = find_column_by_name(table, options.column);
    if (!names) names = find_column_by_name(table, "name");
    if (!options.entity_name.empty())
      names = table.require_column(options.entity_name, "take names from");
    if (!names) throw make_error("names", "--entity-name");
    name = *names;
    if (!options.entity_id.empty()) id = table.require_column(options.entity_id, "take ids from");
    if (id == name) throw make_error("ids", "--entity-id");
    // Rows with the same id are one entity, so the default id column must be unique.
    const std::size_t id_count = table.cells(id).raw_values.size() - 1;
    if (options.entity_id.empty() && id_count < table.row_count())
      throw make_error("ids", "--entity-id");
  }
};

// Favors candidates that are categorical and are named like an attribute of the entities.
class EntityAttributeProfile : public Profile {
 public:
  explicit EntityAttributeProfile(std::vector<std::vector<std::string>> attributes)
      : attributes_(std::move(attributes)) {}

  double measure(const CandidateSample& candidate) const override {
    const std::vector<std::string> words = split_name_words(candidate.plan.column_name());
    const bool name_matches = std::ranges::any_of(attributes_, [&](const auto& attribute) {
      return std::ranges::find_first_of(words, attribute) != words.end();
    });
    return (name_matches + candidate.feature.categorical) / 2.0;
  }

 private:
  std::vector<std::vector<std::string>> attributes_;  // the words of each attribute's name
};

class LinkingScorer : public InSampleScorer {
 public:
  LinkingScorer(const ObjectiveInput& input, const CandidateSet& candidates)
      : input_(*input.table.data().input),
        candidates_(candidates),
        table_(*input.dataset.table),
        entities_(get_entity_table(input.options.linking)),
        columns_(input.options.linking),
        name_column_(table_.require_column(input.options.linking.column, "link")),
        linker_(entities_, columns_.name, columns_.id),
        mentions_(linker_.find_mentions(table_, name_column_)) {
    const std::vector<InputColumnRole> roles = classify_input_columns(table_, input.options);
    for (std::size_t column = 0; column < roles.size(); ++column) {
      if (column == name_column_ || roles[column] == InputColumnRole::excluded) continue;
      std::optional<Disambiguator> disambiguator =
          linker_.find_disambiguator(compute_row_keys(table_, column), mentions_,
                                     find_column_by_name(entities_, table_.names()[column]));
      if (!disambiguator) continue;
      base_columns_.push_back(column);
      base_disambiguators_.push_back(std::move(*disambiguator));
    }
  }

  std::string metric_name() const override { return "share_settled"; }
  std::string purpose() const override { return "to link " + table_.names()[name_column_]; }

  // A row whose same-name entities are all ruled out counts as resolved: no link is correct.
  double score(std::span<const CandidateId> added) const override {
    std::vector<Disambiguator> disambiguators = base_disambiguators_;
    for (const CandidateId id : added)
      if (const std::optional<Disambiguator>& disambiguator = get_disambiguator(id))
        disambiguators.push_back(*disambiguator);
    const EntityLinks links = linker_.link_rows(mentions_, disambiguators);
    return static_cast<double>(links.linked_count + links.conflict_count) / table_.row_count();
  }

  void configure_task(SelectionTask& task) const override {
    task.make_profiles = [this] { return make_profiles(); };
    task.custom_search = [this](const SearchBudget& budget, Monitor& monitor) {
      return run_greedy_selection(*this, rank_candidates(monitor), budget, monitor);
    };
  }

  void add_findings(std::span<const CandidateId> selected, DiscoverResult& result) const override {
    std::vector<Disambiguator> disambiguators;
    auto base_json = nlohmann::ordered_json::array();
    for (std::size_t k = 0; k < base_disambiguators_.size(); ++k) {
      const Disambiguator& base = base_disambiguators_[k];
      const std::string& name = input_.names()[base_columns_[k]];
      disambiguators.push_back({base.attribute, 0, compute_row_keys(input_, base_columns_[k])});
      result.findings.lines.push_back(fmt::format("Your {} {}.", name, to_text(base)));
      base_json.emplace_back(to_json(base))["column"] = name;
    }
    const auto added = std::span(result.table.data().added).last(selected.size());
    for (std::size_t k = 0; k < selected.size(); ++k) {
      const std::optional<Disambiguator>& disambiguator = get_disambiguator(selected[k]);
      if (!disambiguator) continue;
      disambiguators.push_back({disambiguator->attribute, 0, compute_row_keys(added[k])});
      result.columns[k].findings = {{to_text(*disambiguator)}, to_json(*disambiguator).dump()};
    }
    const EntityLinker::Mentions mentions =
        &input_ == &table_ ? mentions_ : linker_.find_mentions(input_, name_column_);
    add_linking_findings(linker_.link_rows(mentions, disambiguators), base_json, result);
  }

 private:
  Profiles make_profiles() const {
    std::vector<std::vector<std::string>> attributes;
    for (std::size_t column = 0; column < entities_.names().size(); ++column) {
      if (column != columns_.name && column != columns_.id)
        attributes.push_back(split_name_words(entities_.names()[column]));
    }
    Profiles profiles;
    profiles.push_back(std::make_unique<EntityAttributeProfile>(std::move(attributes)));
    return profiles;
  }

  // A join on the name itself gives all same-name entities one value, so it is no evidence.
  bool is_name_join(const FeaturePlan& plan, bool fans_out) const {
    const std::vector<std::string> key = plan.list_input_join_columns();
    return std::ranges::count(key, table_.names()[name_column_]) > 0 &&
           (key.size() == 1 || fans_out);
  }

  std::vector<std::optional<Disambiguator>> find_disambiguators(
      std::span<const CandidateId> ids) const {
    const std::vector<FeaturePlan> plans = candidates_.load_plans(ids);
    const auto executed = execute_plans(plans, table_, candidates_.store().index());
    std::vector<std::optional<Disambiguator>> found(ids.size());
    for (std::size_t k = 0; k < ids.size(); ++k) {
      if (!is_name_join(plans[k], executed[k].fans_out))
        found[k] = linker_.find_disambiguator(compute_row_keys(executed[k].column), mentions_);
    }
    return found;
  }

  const std::optional<Disambiguator>& get_disambiguator(CandidateId id) const {
    return cache_.get(id, [&] { return find_disambiguators(std::span(&id, 1)).front(); });
  }

  // Returns the candidates that match an entity attribute, by descending agreement.
  std::vector<CandidateId> rank_candidates(Monitor& monitor) const {
    std::vector<CandidateId> ids = make_row_range(0, candidates_.size());
    std::erase_if(ids, [&](auto id) { return is_name_join(candidates_.load_plan(id), false); });
    std::vector<double> agreement(candidates_.size());
    parallel_for((ids.size() + kLinkingBatchSize - 1) / kLinkingBatchSize, [&](std::size_t batch) {
      if (monitor.stop_requested()) return;
      const auto remaining = std::span(ids).subspan(batch * kLinkingBatchSize);
      const auto disambiguators =
          find_disambiguators(remaining.first(std::min(remaining.size(), kLinkingBatchSize)));
      for (std::size_t k = 0; k < disambiguators.size(); ++k)
        if (disambiguators[k]) agreement[remaining[k]] = disambiguators[k]->agreement;
    });
    std::erase_if(ids, [&](CandidateId id) { return agreement[id] == 0; });
    std::ranges::sort(ids, {}, [&](CandidateId id) {
      return std::tuple(-agreement[id], candidates_[id].complexity, candidates_[id].plan_hash);
    });
    return ids;
  }

  std::string to_text(const Disambiguator& disambiguator) const {
    return fmt::format("fits the {} of an entity with the row's name for {:.0f}% of rows",
                       entities_.names()[disambiguator.attribute], 100 * disambiguator.agreement);
  }

  nlohmann::ordered_json to_json(const Disambiguator& disambiguator) const {
    return {{"attribute", entities_.names()[disambiguator.attribute]},
            {"agreement", disambiguator.agreement}};
  }

  // Returns the raw id of each row of the entity table.
  GroupValues get_entity_ids() const {
    const DictionaryColumn& cells = entities_.cells(columns_.id);
    GroupValues ids{.kind = ColumnKind::text,
                    .categories = {cells.raw_values.begin(), cells.raw_values.end()}};
    std::ranges::sort(ids.categories);
    for (const std::uint32_t code : cells.row_codes) {
      ids.values.push_back(std::ranges::lower_bound(ids.categories, cells.raw_values[code]) -
                           ids.categories.begin());
    }
    return ids;
  }

  void add_linking_findings(const EntityLinks& links, const nlohmann::ordered_json& base_json,
                            DiscoverResult& result) const {
    const std::string name =
        append_label_column(result.table, "entity", get_entity_ids(), links.row_to_entity);
    result.findings.lines.push_back(
        fmt::format("Linked {}. --output has the {} of each one's entity in \"{}\".",
                    format_count(links.linked_count, "row"), entities_.names()[columns_.id], name));
    result.findings.lines.push_back(fmt::format(
        "Not linked: {} still ambiguous, {} with only namesakes that don't fit, {} with no entity "
        "of that name.",
        format_integer(links.ambiguous_count), format_integer(links.conflict_count),
        format_integer(links.unmatched_count)));
    const nlohmann::ordered_json json{{"column", name},
                                      {"linked", links.linked_count},
                                      {"ambiguous", links.ambiguous_count},
                                      {"ruled_out", links.conflict_count},
                                      {"unknown", links.unmatched_count},
                                      {"own_clues", base_json}};
    result.findings.json = nlohmann::ordered_json{{"links", json}}.dump();
  }

  const InputTable& input_;
  const CandidateSet& candidates_;
  const InputTable& table_;  // the sample of `input_` that is scored
  const InputTable& entities_;
  EntityColumns columns_;
  std::size_t name_column_;
  EntityLinker linker_;
  EntityLinker::Mentions mentions_;
  std::vector<std::size_t> base_columns_;
  std::vector<Disambiguator> base_disambiguators_;  // parallel to `base_columns_`
  mutable ConcurrentCache<CandidateId, std::optional<Disambiguator>> cache_;
};

void check_linking_options(const InputTable& table, const DiscoverOptions& options) {
  const LinkingOptions& linking = options.linking;
  if (linking.column.empty() || !linking.entities || !options.target.empty()) {
    throw InputError("linking takes a column of names and a table of entities, and no target",
                     {"try: --goal linking --link COL --entities FILE"});
  }
  table.require_column(linking.column, "link");
  if (get_entity_table(linking).names().size() < 2) {
    throw InputError(fmt::format("{} has only one column", get_entity_table(linking).label()),
                     {"try: a table with an id, a name and columns that tell namesakes apart"});
  }
  const EntityColumns checked(linking);
}

}  // namespace

std::unique_ptr<Objective> make_linking_objective(const ObjectiveInput& input) {
  check_linking_options(*input.table.data().input, input.options);
  return make_in_sample_objective(input, [=](const CandidateSet& candidates, Monitor&) {
    return std::make_unique<LinkingScorer>(input, candidates);
  });
}

}  // namespace lakelift
