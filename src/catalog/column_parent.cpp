#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "catalog/column_names.h"
#include "catalog/key_sample.h"
#include "catalog/parameters.h"
#include "catalog/parent_finder.h"
#include "catalog/row_keys.h"
#include "catalog/table_paths.h"
#include "catalog/value_histogram.h"
#include "table/column_roles.h"
#include "table/decoded_column.h"
#include "table/words.h"

namespace lakelift {
namespace {

// A unique column that the child column may refer to.
struct ParentColumn {
  const ColumnInfo* info;  // owned by the index
  std::size_t table;
  std::size_t directory_steps;
  NameMatch name_match;
  bool is_table_named;  // after the child column's entity
  bool is_primary_key = false;
  double inclusion = 0;

  // Returns a key that sorts the best parent last.
  auto make_rank_key() const {
    return std::tuple(name_match == NameMatch::same_entity, SIZE_MAX - directory_steps,
                      is_table_named, name_match, inclusion, is_primary_key,
                      UINT64_MAX - info->non_null_count, SIZE_MAX - table);
  }
};

class ColumnParentFinder {
 public:
  ColumnParentFinder(const Catalog& catalog, const OpenTable& child, std::size_t column)
      : catalog_(catalog),
        child_(child),
        column_(column),
        info_(child.info().columns[column]),
        role_(catalog.get_roles(child.id)[column].role),
        name_(info_.name),
        has_id_name_(get_id_hint(info_.name) != IdHint::none),
        distinct_count_(count_distinct(*child.data, column)) {}

  std::optional<Relationship> find(std::span<const UniqueColumn> sibling_columns) {
    for (const UniqueColumn& sibling : sibling_columns) consider(*sibling.table, sibling.column);
    if (!best_ || best_->name_match != NameMatch::same_entity) search_postings();
    if (!best_) return find_abbreviated_parent(sibling_columns);
    return Relationship{{info_.name}, best_->table, {best_->info->name}, format_evidence(*best_)};
  }

 private:
  bool is_unique() const { return distinct_count_ == child_.info().row_count; }

  const KeySample& get_sample() {
    if (!sample_) sample_.emplace(*child_.data, column_);
    return *sample_;
  }

  bool is_primary_key(std::size_t table, std::size_t column) const {
    const std::vector<std::size_t>& key = catalog_.get_primary_key(table).columns;
    return key.size() == 1 && key.front() == column;
  }

  // Most integer columns are counts, whose postings are long, so only likely keys are looked up.
  void search_postings() {
    if (name_.is_generic() || role_ == ColumnRole::time) return;
    // The table that is named after its key is the parent, and one like it elsewhere is a copy.
    if (is_unique() && (!has_id_name_ || name_.names_table(child_.path))) return;
    if (role_ != ColumnRole::id && !may_hold_serial_numbers(*child_.data, column_)) return;
    const Index& index = catalog_.index();
    const auto is_allowed = [&](const TableName& name) {
      const bool may_be_plausible =
          name_.may_match(get_file_stem(name.path)) ||
          (has_id_name_ && count_directory_steps(child_.path, name.path) <= kMaxNearDirectorySteps);
      return may_be_plausible && !matches_any_glob(name, catalog_.settings().exclude);
    };
    const std::vector<WeightedKey> keys = get_sample().select_posting_keys();
    std::optional<OpenTable> table;
    for (const KeyOverlap& overlap : index.find_overlaps(keys, is_allowed)) {
      if (2 * overlap.key_count < keys.size() || overlap.table == child_.id) continue;
      if (!table || table->id != overlap.table) table.emplace(index, overlap.table);
      if (table->may_be_unique(overlap.column)) consider(*table, overlap.column);
    }
  }

  // Makes `column` of `table` the best parent if it is. The cheapest tests come first.
  void consider(const OpenTable& table, std::size_t column) {
    const ColumnInfo& info = table.info().columns[column];
    if (!can_include(info)) return;
    const bool is_table_named =
        name_.may_match(get_file_stem(table.path)) && name_.names_table(table.path);
    NameMatch names = NameMatch::none;
    if (!name_.is_generic() && name_.may_match(info.name))
      names = name_.match(KeyName(info.name), table.path);
    const bool is_name_unrelated = names == NameMatch::none;
    if (is_name_unrelated && is_table_named) names = NameMatch::same_entity;
    ParentColumn parent{&info, table.id, count_directory_steps(child_.path, table.path), names,
                        is_table_named};
    if (!is_plausible(parent) || !is_key_role(catalog_.get_roles(table.id)[column].role) ||
        !is_unique_column(*table.data, column))
      return;

    parent.is_primary_key = is_primary_key(table.id, column);
    if (is_name_unrelated && !parent.is_primary_key) return;
    if (is_unique() && !precedes_child(parent)) return;
    parent.inclusion = get_sample().measure_inclusion(*table.data, column);
    const bool is_named = parent.name_match == NameMatch::same_entity;
    if (parent.inclusion < (is_named ? kMinNamedInclusion : kMinUnnamedInclusion)) return;
    if (!best_ || parent.make_rank_key() > best_->make_rank_key()) best_ = parent;
  }

  // An abbreviation is weak evidence, so it must fit only one table of the directory, and the
  // values must fit that table's primary key closely.
  std::optional<Relationship> find_abbreviated_parent(std::span<const UniqueColumn> columns) {
    if (!has_id_name_ || role_ == ColumnRole::time || is_unique() ||
        name_.abbreviates_table(child_.path))
      return std::nullopt;
    const OpenTable* table = nullptr;
    const OpenTable* previous = nullptr;
    for (const UniqueColumn& sibling : columns) {
      if (std::exchange(previous, sibling.table) == sibling.table ||
          !name_.abbreviates_table(sibling.table->path))
        continue;
      if (table) return std::nullopt;
      table = sibling.table;
    }
    if (!table) return std::nullopt;

    const std::vector<std::size_t>& key = catalog_.get_primary_key(table->id).columns;
    if (key.size() != 1) return std::nullopt;
    const ColumnInfo& info = table->info().columns[key.front()];
    // The span of a text column is NaN, for which the comparison is false.
    if (!can_include(info) || distinct_count_ < kMinSerialCount ||
        compute_span(info) < kMinAbbreviatedSpan)
      return std::nullopt;
    const double inclusion = get_sample().measure_inclusion(*table->data, key.front());
    if (inclusion < kMinUnnamedInclusion) return std::nullopt;
    return Relationship{{info_.name},
                        table->id,
                        {info.name},
                        format_inclusion(inclusion, "the column abbreviates the parent's name")};
  }

  // Returns the range of the child's values as a fraction of that of `parent`.
  double compute_span(const ColumnInfo& parent) const {
    return (info_.max_value - info_.min_value) / (parent.max_value - parent.min_value);
  }

  bool can_include(const ColumnInfo& parent) const {
    if (parent.distinct_count < kMinNamedInclusion * distinct_count_) return false;
    // A comparison with the NaN of a text column is false.
    return !(parent.max_value < info_.min_value || parent.min_value > info_.max_value) &&
           (parent.kind == info_.kind || role_ == ColumnRole::id);
  }

  // Returns whether inclusion in `parent` would indicate a reference. The less the values say, the
  // more the names and paths must.
  bool is_plausible(const ParentColumn& parent) const {
    const ColumnInfo& info = *parent.info;
    const bool is_sibling = parent.directory_steps == 0;
    const bool is_distinctive = is_key_role(role_) && distinct_count_ >= kMinUnnamedKeyCount &&
                                info.kind == info_.kind &&
                                (info.kind == ColumnKind::text ||
                                 compute_density(info, info.distinct_count) <= kMaxUnnamedDensity);
    const double span = compute_span(info);
    const bool spans_parent = span >= kMinSerialSpan && span <= 1 / kMinNamedInclusion;

    if (role_ == ColumnRole::time) return is_sibling && parent.is_table_named;
    if (parent.name_match == NameMatch::same_entity)
      return is_plausible_by_name(parent, is_distinctive, spans_parent);
    if (is_unique() || !is_sibling) return false;
    if (parent.name_match == NameMatch::partial && has_id_name_ && spans_parent) return true;
    return is_distinctive && distinct_count_ >= kMinUnnamedCoverage * info.distinct_count;
  }

  // As above, for a parent whose name denotes the same entity as this column's.
  bool is_plausible_by_name(const ParentColumn& parent, bool is_distinctive,
                            bool spans_parent) const {
    const bool is_sibling = parent.directory_steps == 0;
    const bool do_values_fit = is_distinctive || spans_parent;
    if (parent.is_table_named) {
      if (is_sibling) return true;
      if (has_id_name_) return do_values_fit || distinct_count_ >= kMinCodeCount;
      return is_near(parent) && do_values_fit &&
             are_names_related(info_.name, parent.info->name, "");
    }
    if (has_id_name_) return is_sibling || (is_near(parent) && do_values_fit);
    if (is_unique() && !is_primary_key(child_.id, column_)) return false;
    if (parent.info->kind == ColumnKind::text) return is_sibling;
    return is_sibling && distinct_count_ >= kMinSerialCount && do_values_fit;
  }

  static bool is_near(const ParentColumn& parent) {
    return parent.directory_steps <= kMaxNearDirectorySteps;
  }

  // One-to-one tables include each other. A total order gives them one direction and no cycle.
  bool precedes_child(const ParentColumn& parent) const {
    const auto make_order_key = [&](std::size_t table, std::size_t row_count, bool is_key) {
      const std::string& path = catalog_.index().table_name(table).path;
      return std::tuple(name_.names_table(path), row_count, is_key, -std::ranges::count(path, '/'),
                        SIZE_MAX - table);
    };
    return make_order_key(parent.table, parent.info->non_null_count, parent.is_primary_key) >
           make_order_key(child_.id, distinct_count_, is_primary_key(child_.id, column_));
  }

  static std::string format_evidence(const ParentColumn& parent) {
    std::string_view reason = "the column names agree";
    if (parent.name_match == NameMatch::none) reason = "such values rarely match by chance";
    if (parent.is_table_named) reason = "the column is named after the parent";
    return format_inclusion(parent.inclusion, reason);
  }

  static std::string format_inclusion(double inclusion, std::string_view reason) {
    return fmt::format("the parent has {:.0f}% of the sampled keys, and {}", 100 * inclusion,
                       reason);
  }

  const Catalog& catalog_;
  const OpenTable& child_;
  std::size_t column_;
  const ColumnInfo& info_;
  ColumnRole role_;
  KeyName name_;
  bool has_id_name_;
  std::size_t distinct_count_;
  std::optional<KeySample> sample_;
  std::optional<ParentColumn> best_;
};

}  // namespace

std::optional<Relationship> find_column_parent(const Catalog& catalog, const OpenTable& child,
                                               std::size_t column,
                                               std::span<const UniqueColumn> sibling_columns) {
  return ColumnParentFinder(catalog, child, column).find(sibling_columns);
}

}  // namespace lakelift
