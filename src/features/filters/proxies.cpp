#include "features/filters/proxies.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/random.h"
#include "base/text.h"
#include "features/parameters.h"
#include "lakelift/error.h"
#include "stats/quantiles.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

SensitiveGroups read_sensitive_groups(const InputTable& table, std::size_t column) {
  const Feature feature = table.make_feature(column);
  const OwnedOrderIndex sorted = OwnedOrderIndex::build(feature.values);
  const OrderIndex order = sorted.view();
  const std::size_t value_count = order.distinct_count();
  if (value_count < 2 || (feature.categorical && value_count > kMaxCategories)) {
    throw InputError(
        fmt::format("the sensitive column \"{}\" has {}", table.names()[column],
                    format_count(value_count, "value")),
        {fmt::format("try: a column of numbers, or of 2 to {} groups", kMaxCategories)});
  }
  const bool use_quantiles = !feature.categorical && value_count > kMaxNumericGroups;
  std::vector<std::size_t> sizes(value_count);
  order.for_each([&](std::uint32_t /*row*/, std::uint32_t code) { ++sizes[code]; });
  // Binning by mid-rank always puts the minimum and the maximum in different bins.
  MidRankBinner binner(order.size(), kSensitiveQuantileCount);
  std::vector<std::size_t> code_to_bin(sizes.size());
  for (std::size_t code = 0; code < sizes.size(); ++code)
    code_to_bin[code] = use_quantiles ? binner.assign_next(sizes[code]) : code;

  SensitiveGroups groups{.row_to_group = std::vector(table.row_count(), SensitiveGroups::kMissing),
                         .ordered = !feature.categorical};
  const DictionaryColumn& cells = table.cells(column);
  std::size_t current_bin = SIZE_MAX;
  order.for_each([&](std::uint32_t row, std::uint32_t code) {
    if (std::exchange(current_bin, code_to_bin[code]) != code_to_bin[code]) {
      groups.names.push_back(fmt::format("{}{}", use_quantiles ? "from " : "",
                                         trim(cells.raw_values[cells.row_codes[row]])));
    }
    groups.row_to_group[row] = groups.names.size() - 1;
  });
  return groups;
}

RowList sample_grouped_rows(const SensitiveGroups& groups) {
  RowList rows = make_row_range(0, groups.row_to_group.size());
  std::erase_if(rows, [&](auto r) { return groups.row_to_group[r] == SensitiveGroups::kMissing; });
  Random(0).shuffle(rows);
  rows.resize(std::min(rows.size(), kMaxProxyRows));
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

std::optional<SensitiveProxies> SensitiveProxies::find(const Dataset& dataset,
                                                       const CandidateStore& store,
                                                       const PredictionOptions& options) {
  if (!options.sensitive) return std::nullopt;
  if (!(options.max_association >= 0 && options.max_association <= 1))
    throw InputError("an association is from 0 to 1", {"try: --max-association 0.2"});
  const InputTable& table = *dataset.table;
  SensitiveProxies proxies{.sensitive_column = *options.sensitive,
                           .groups = read_sensitive_groups(
                               table, table.require_column(*options.sensitive, "be fair by")),
                           .associations = std::vector<float>(store.size()),
                           .max_association = options.max_association};
  const RowList rows = sample_grouped_rows(proxies.groups);

  for_each_candidate(store.size(), [&](std::size_t i) {
    const Candidate& candidate = store.load(i);
    const auto bins = BinsByRow(candidate, store.groupings()).gather_bins(rows);
    const std::size_t bin_count = candidate.categorical ? kMaxCategories + 1 : kMaxBins;
    proxies.associations[i] =
        compute_association(proxies.groups, rows, bins, bin_count, candidate.categorical);
  });

  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (std::ranges::count(dataset.excluded_columns, column) > 0) continue;
    const BinnedColumn binned = bin_column(table.make_feature(column), rows);
    if (compute_association(proxies.groups, rows, binned.bins, binned.bin_count,
                            binned.categorical) > proxies.max_association)
      proxies.input_columns.push_back(table.names()[column]);
  }
  return proxies;
}

}  // namespace lakelift
