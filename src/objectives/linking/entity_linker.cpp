#include "objectives/linking/entity_linker.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/parallel_ranges.h"
#include "execution/name_matcher.h"
#include "objectives/parameters.h"
#include "table/number.h"
#include "table/row_grouping.h"

namespace lakelift {
namespace {

using KeyFrequencies = boost::unordered_flat_map<KeyHash, double>;

// Returns each key's relative frequency among the non-null `keys`.
KeyFrequencies compute_key_frequencies(const RowKeys& keys) {
  KeyFrequencies frequencies;
  const double frequency = 1.0 / (keys.size() - std::ranges::count(keys, kNullRowKey));
  for (const KeyHash key : keys)
    if (key != kNullRowKey) frequencies[key] += frequency;
  return frequencies;
}

// The observed and expected agreement of a column with an attribute, where both are non-null.
struct Agreement {
  double row_count = 0;
  double observed = 0;
  double expected = 0;

  Agreement(const RowKeys& keys, const KeyFrequencies& frequencies, const RowKeys& attribute,
            const EntityLinker::Mentions& mentions) {
    RowKeys entity_keys;
    for (std::size_t row = 0; row < keys.size(); ++row) {
      if (keys[row] == kNullRowKey) continue;
      entity_keys = gather(attribute, mentions.get_entities(row));
      std::erase(entity_keys, kNullRowKey);
      std::ranges::sort(entity_keys);
      entity_keys.erase(std::ranges::unique(entity_keys).begin(), entity_keys.end());
      row_count += !entity_keys.empty();
      observed += std::ranges::count(entity_keys, keys[row]);
      for (const KeyHash key : entity_keys)
        expected += frequencies.contains(key) ? frequencies.at(key) : 0;
    }
    observed /= std::max(row_count, 1.0);
    expected /= std::max(row_count, 1.0);
  }

  // Bounds the p-value with the Chernoff bound.
  bool is_significant() const {
    if (observed <= expected || observed - expected < kMinLinkKappa * (1 - expected)) return false;
    const double miss_rate = std::max(1 - observed, 1e-9);
    return row_count * (observed * std::log(observed / expected) +
                        miss_rate * std::log(miss_rate / (1 - expected))) >=
           kMinLinkAgreementNegLogP;
  }
};

// Keeps the `entities` whose `attribute` equals `key` or, failing that, is null.
void filter_entities(RowList& entities, const RowKeys& attribute, KeyHash key) {
  if (key == kNullRowKey) return;
  const bool has_match = std::ranges::any_of(entities, [&](auto e) { return attribute[e] == key; });
  std::erase_if(entities, [&](auto e) { return attribute[e] != (has_match ? key : kNullRowKey); });
}

}  // namespace

RowKeys compute_row_keys(const InputTable& table, std::size_t column) {
  const DictionaryColumn& cells = table.cells(column);
  const ColumnType& type = table.type(column);
  RowKeys keys;
  for (const std::string_view cell : cells.raw_values)
    keys.push_back(cell.empty() || type.is_null_text(cell) ? kNullRowKey
                                                           : make_text_key(cell, type.mark));
  return gather(keys, cells.row_codes);
}

RowKeys compute_row_keys(const AddedColumn& column) {
  const GroupValues& groups = column.groups;
  RowKeys category_keys;
  for (const std::string& text : groups.categories) category_keys.push_back(make_text_key(text));
  RowKeys keys(groups.values.size(), kNullRowKey);
  for (std::size_t group = 0; group < keys.size(); ++group) {
    const double value = groups.values[group];
    if (std::isnan(value)) continue;
    if (groups.kind == ColumnKind::text) {
      keys[group] = category_keys[static_cast<std::size_t>(value)];
    } else if (groups.kind == ColumnKind::date) {
      keys[group] = make_date_key(value);
    } else if (is_exact_integer(value)) {
      keys[group] = make_integer_key(static_cast<std::int64_t>(value));
    }
  }
  return gather(keys, *column.row_groups);
}

EntityLinker::EntityLinker(const InputTable& entities, std::size_t name_column,
                           std::size_t id_column)
    : entities_(entities),
      name_column_(name_column),
      id_column_(id_column),
      keys_(entities.names().size()) {
  for (std::size_t column = 0; column < keys_.size(); ++column)
    if (column != name_column) attributes_.push_back({column});
  parallel_for(attributes_.size(), [&](std::size_t k) {
    auto& [column, sorted_keys] = attributes_[k];
    sorted_keys = keys_[column] = compute_row_keys(entities, column);
    std::ranges::sort(sorted_keys);
  });
}

EntityLinker::Mentions EntityLinker::find_mentions(const InputTable& table,
                                                   std::size_t column) const {
  const DictionaryColumn& entity_names = entities_.cells(name_column_);
  const RowList& ids = entities_.cells(id_column_).row_codes;
  const RowKeys name_keys = compute_row_keys(entities_, name_column_);
  boost::unordered_flat_map<KeyHash, RowList> key_to_rows;
  RowKeys code_to_key(entity_names.raw_values.size(), kNullRowKey);
  for (std::uint32_t row = 0; row < name_keys.size(); ++row) {
    if (name_keys[row] == kNullRowKey || ids[row] == 0) continue;
    key_to_rows[code_to_key[entity_names.row_codes[row]] = name_keys[row]].push_back(row);
  }

  const NameMatcher matcher(entity_names.raw_values);
  const DictionaryColumn& input_names = table.cells(column);
  Mentions mentions{input_names.row_codes};
  mentions.name_to_entities.resize(input_names.raw_values.size());
  for (std::size_t i = 1; i < input_names.raw_values.size(); ++i) {
    RowKeys keys = gather(code_to_key, matcher.find(input_names.raw_values[i]));
    keys.push_back(make_text_key(input_names.raw_values[i]));
    RowList& rows = mentions.name_to_entities[i];
    for (const KeyHash key : keys) {
      if (const auto found = key_to_rows.find(key); found != key_to_rows.end())
        rows.insert(rows.end(), found->second.begin(), found->second.end());
    }
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
  }
  return mentions;
}

std::optional<Disambiguator> EntityLinker::find_disambiguator(
    RowKeys keys, const Mentions& mentions, std::optional<std::size_t> expected) const {
  const KeyFrequencies frequencies = compute_key_frequencies(keys);
  std::optional<Disambiguator> best;
  for (const auto& [column, sorted_keys] : attributes_) {
    // Value overlap is a cheap test that rejects most attributes.
    double overlap = 0;
    for (const auto& [key, frequency] : frequencies)
      overlap += frequency * std::ranges::binary_search(sorted_keys, key);
    if (overlap < kMinLinkAgreement / 2) continue;

    const Agreement fit(keys, frequencies, keys_[column], mentions);
    if (fit.observed < kMinLinkAgreement || (best && fit.observed <= best->agreement)) continue;
    if (column == expected || fit.is_significant()) best = Disambiguator{column, fit.observed};
  }
  if (best) best->keys = std::move(keys);
  return best;
}

EntityLinks EntityLinker::link_rows(const Mentions& mentions,
                                    std::span<const Disambiguator> disambiguators) const {
  const RowList& ids = entities_.cells(id_column_).row_codes;
  EntityLinks links{RowList(mentions.row_to_name.size(), ids.size())};
  std::mutex count_mutex;
  parallel_for_ranges(links.row_to_entity.size(), [&](std::size_t begin, std::size_t end) {
    EntityLinks partial;
    RowList matches;
    for (std::size_t row = begin; row < end; ++row) {
      matches.assign(mentions.get_entities(row).begin(), mentions.get_entities(row).end());
      for (const Disambiguator& disambiguator : disambiguators)
        filter_entities(matches, keys_[disambiguator.attribute], disambiguator.keys[row]);
      if (matches.empty()) {
        ++(mentions.get_entities(row).empty() ? partial.unmatched_count : partial.conflict_count);
      } else if (std::ranges::any_of(matches, [&](auto e) { return ids[e] != ids[matches[0]]; })) {
        ++partial.ambiguous_count;
      } else {
        ++partial.linked_count;
        links.row_to_entity[row] = matches[0];
      }
    }
    const std::scoped_lock lock(count_mutex);
    for (const auto count : {&EntityLinks::linked_count, &EntityLinks::ambiguous_count,
                             &EntityLinks::conflict_count, &EntityLinks::unmatched_count})
      links.*count += partial.*count;
  });
  return links;
}

}  // namespace lakelift
