#include "catalog/key_sample.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "catalog/parameters.h"
#include "catalog/value_histogram.h"
#include "table/decoded_column.h"
#include "table/number.h"

namespace lakelift {
namespace {

// Returns the middle value of each of up to `max_count` equal slices of `values`.
template <typename Value>
std::vector<Value> sample_evenly(std::span<const Value> values, std::size_t max_count) {
  std::vector<Value> sample(std::min(values.size(), max_count));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = values[(2 * i + 1) * values.size() / (2 * sample.size())];
  return sample;
}

bool contains_number(const Column& part, double number) {
  std::size_t begin = 0;
  for (std::size_t end = part.distinct_count(); begin < end;) {
    const std::size_t middle = begin + (end - begin) / 2;
    if (part.number(middle) < number) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin < part.distinct_count() && part.number(begin) == number;
}

}  // namespace

KeySample::KeySample(const TypedTable& table, std::size_t column) {
  const std::vector<Column> parts = table.column(column);
  if (table.info().columns[column].kind == ColumnKind::text) {
    const std::vector<std::string_view> texts = get_distinct_texts(parts);
    for (const std::string_view text : sample_evenly(std::span(texts).subspan(1), kSampledKeyCount))
      keys_.push_back(make_text_key(text));
    return;
  }
  numbers_ = sample_evenly(ValueHistogram(parts).values(), kSampledKeyCount);
  std::erase_if(numbers_, [](double number) { return !is_exact_integer(number); });
  for (const double number : numbers_)
    keys_.push_back(make_integer_key(static_cast<std::int64_t>(number)));
}

double KeySample::measure_inclusion(const TypedTable& table, std::size_t column) const {
  if (keys_.empty()) return 0;
  const std::vector<Column> parts = table.column(column);
  if (!numbers_.empty() && table.info().columns[column].kind == ColumnKind::number) {
    const double included_count = std::ranges::count_if(numbers_, [&](double number) {
      return std::ranges::any_of(parts, [&](auto& part) { return contains_number(part, number); });
    });
    return included_count / numbers_.size();
  }
  boost::unordered_flat_set<KeyHash> missing(keys_.begin(), keys_.end());
  const double key_count = missing.size();
  for (const Column& part : parts) {
    for (std::size_t code = 0; code < part.distinct_count(); ++code)
      if (const auto key = part.get_key(code)) missing.erase(*key);
  }
  return 1 - missing.size() / key_count;
}

std::vector<WeightedKey> KeySample::select_posting_keys() const {
  std::vector<KeyHash> keys =
      sample_evenly(std::span(keys_).subspan(keys_.size() / 2), kPostingKeyCount);
  std::ranges::sort(keys);
  std::vector<WeightedKey> weighted;
  for (const KeyHash key : keys)
    if (weighted.empty() || weighted.back().key != key) weighted.push_back({key, 1});
  return weighted;
}

}  // namespace lakelift
