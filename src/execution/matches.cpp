#include "execution/matches.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/dictionary_encoding.h"
#include "base/parallel_ranges.h"
#include "table/decoded_column.h"

namespace lakelift {
namespace {

// Fast path for a `map` with one lake row per group, which needs no counting pass.
JoinMatches build_one_to_one_matches(const JoinMap& map) {
  const auto& parts = map.lake_row_groups;
  std::vector<std::uint32_t> row_offsets{0};
  for (const auto& part : parts) row_offsets.push_back(row_offsets.back() + part.size());
  SelectionVector selection{allocate_vector<std::uint32_t>(map.matched_key_count())};
  parallel_for(parts.size(), [&](std::size_t p) {
    for (std::uint32_t row = 0; row < parts[p].size(); ++row) {
      if (const auto group = parts[p][row]) selection.rows[group - 1] = row_offsets[p] + row;
    }
  });
  const auto make_range = [](std::uint32_t range) {
    const std::uint32_t index = range - JoinMatches::kFirstMatch;
    return range < JoinMatches::kFirstMatch ? RowRange{} : RowRange{index, index + 1};
  };
  return {std::make_shared<const SelectionVector>(std::move(selection)),
          parallel_generate(map.group_count + 1, make_range),
          parallel_map(map.probe_groups, [](auto group) { return group + JoinMatches::kNoMatch; })};
}

}  // namespace

JoinMatches JoinMatches::from_join_map(const JoinMap& map) {
  if (!map.fans_out) return build_one_to_one_matches(map);
  std::vector<std::uint32_t> next(map.group_count);
  for (const auto& part : map.lake_row_groups) {
    for (const std::uint32_t group : part) {
      if (group != 0) ++next[group];
    }
  }
  JoinMatches matches{.probe_ranges = map.probe_groups};
  matches.ranges.reserve(map.group_count + 1);
  std::uint32_t size = 0;
  for (std::size_t group = 1; group < map.group_count; ++group) {
    const std::uint32_t row_count = std::exchange(next[group], size);
    matches.add_range({size, size + row_count});
    size += row_count;
  }
  for (std::uint32_t& group : matches.probe_ranges) group += kNoMatch;

  SelectionVector selection{std::vector<std::uint32_t>(size)};
  std::uint32_t row = 0;
  for (const auto& part : map.lake_row_groups) {
    for (const std::uint32_t group : part) {
      if (group != 0) selection.rows[next[group]++] = row;
      ++row;
    }
  }
  matches.selection = std::make_shared<const SelectionVector>(std::move(selection));
  return matches;
}

JoinMatches JoinMatches::match_all_rows(std::size_t row_count, std::size_t probe_count) {
  SelectionVector selection{std::vector<std::uint32_t>(row_count)};
  std::iota(selection.rows.begin(), selection.rows.end(), 0);
  JoinMatches matches{std::make_shared<const SelectionVector>(std::move(selection))};
  matches.probe_ranges.assign(probe_count,
                              matches.add_range({0, static_cast<std::uint32_t>(row_count)}));
  return matches;
}

CategoryIndex::CategoryIndex(const JoinMatches& unfiltered, const TypedTable& lake,
                             std::vector<std::string> columns)
    : unfiltered_(unfiltered), columns_(std::move(columns)) {
  const std::vector<std::uint32_t>& rows = unfiltered.selection->rows;
  std::vector<DecodedColumn> decoded;
  DictionaryEncoding categories;
  for (const std::string& name : columns_) {
    const DecodedColumn& column = decoded.emplace_back(lake, name);
    categories =
        DictionaryEncoding::encode_pairs(categories.codes, categories.first_indices.size(),
                                         gather(column.row_codes, rows), column.code_count());
  }

  std::map<std::vector<std::uint32_t>, std::uint32_t> category_by_codes;
  for (const std::uint32_t index : categories.first_indices) {
    std::vector<std::uint32_t> codes;
    codes.reserve(decoded.size());
    for (const DecodedColumn& column : decoded) codes.push_back(column.row_codes[rows[index]]);
    category_by_codes.emplace(std::move(codes), categories.codes[index]);
  }
  for (const auto& [codes, category] : category_by_codes) {
    if (std::ranges::count(codes, 0U) > 0) continue;
    Values& values = sorted_values_.emplace_back();
    for (std::size_t c = 0; c < codes.size(); ++c)
      values.push_back(decoded[c].format_value(codes[c]));
    category_ids_.emplace(values, category);
  }
  partition_rows(categories.codes, categories.first_indices.size());
}

// Fills `entries_` by a counting sort. `categories` has one value per selection vector entry.
void CategoryIndex::partition_rows(std::span<const std::uint32_t> categories, std::size_t count) {
  entries_.resize(categories.size());
  starts_.resize(count + 1);
  for (const std::uint32_t category : categories) ++starts_[category + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::uint32_t> next = starts_;
  for (std::uint32_t range = 0; range < unfiltered_.ranges.size(); ++range) {
    const auto [begin, end] = unfiltered_.ranges[range];
    for (std::uint32_t index = begin; index < end; ++index)
      entries_[next[categories[index]]++] = {unfiltered_.selection->rows[index], range};
  }
}

std::vector<std::vector<Filter>> CategoryIndex::list_filters() const {
  std::vector<std::vector<Filter>> filters;
  for (const Values& values : sorted_values_) {
    std::vector<Filter>& where = filters.emplace_back();
    for (std::size_t c = 0; c < values.size(); ++c) where.push_back({columns_[c], values[c]});
  }
  return filters;
}

JoinMatches CategoryIndex::apply_filters(std::span<const Filter> where) const {
  Values values(where.size());
  std::ranges::transform(where, values.begin(), &Filter::value);
  std::span<const Entry> entries;
  if (const auto found = category_ids_.find(values); found != category_ids_.end()) {
    const std::uint32_t category = found->second;
    entries = {entries_.data() + starts_[category], entries_.data() + starts_[category + 1]};
  }
  std::vector<std::uint32_t> new_range_ids(unfiltered_.ranges.size(), JoinMatches::kNoMatch);
  new_range_ids[JoinMatches::kNullProbe] = JoinMatches::kNullProbe;
  JoinMatches matches;
  SelectionVector selection{std::vector<std::uint32_t>(entries.size())};
  for (std::uint32_t index = 0, begin = 0; index < entries.size(); ++index) {
    selection.rows[index] = entries[index].row;
    if (index + 1 < entries.size() && entries[index + 1].range == entries[index].range) continue;
    new_range_ids[entries[index].range] = matches.add_range({begin, index + 1});
    begin = index + 1;
  }
  matches.selection = std::make_shared<const SelectionVector>(std::move(selection));
  matches.probe_ranges = gather(new_range_ids, unfiltered_.probe_ranges);
  return matches;
}

}  // namespace lakelift
