#include "table/column.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/parallel_ranges.h"

namespace lakelift {
namespace {

// Calls `callback` with a zero of the narrowest unsigned type that can index `row_count` rows.
template <typename Callback>
void dispatch_row_type(std::size_t row_count, Callback callback) {
  if (row_count <= 1 << 8) {
    callback(std::uint8_t{});
  } else if (row_count <= 1 << 16) {
    callback(std::uint16_t{});
  } else {
    callback(std::uint32_t{});
  }
}

// Maps a column's raw values to dictionary codes in sorted order. Equal parsed values share a code.
struct SortedDictionary {
  static constexpr std::uint32_t kNullCode = std::numeric_limits<std::uint32_t>::max();

  SortedDictionary(const OwnedOrderIndex& raw_value_order, const DictionaryColumn& cells)
      : code_by_raw_code(cells.raw_values.size(), kNullCode) {
    raw_code_by_code.reserve(code_by_raw_code.size());
    run_starts.reserve(code_by_raw_code.size());
    raw_value_order.view().for_each([&](std::uint32_t raw_code, std::uint32_t code) {
      if (code == raw_code_by_code.size()) {
        raw_code_by_code.push_back(raw_code);
        run_starts.push_back(non_null_count);
      }
      code_by_raw_code[raw_code] = code;
      non_null_count += cells.row_counts[raw_code];
    });
  }

  std::vector<std::uint32_t> code_by_raw_code;
  std::vector<std::uint32_t> raw_code_by_code;  // one representative raw value per code
  std::vector<std::uint32_t> run_starts;        // each code's first position in the order index
  std::uint32_t non_null_count = 0;
};

// Writes the order index with a counting sort, since the codes are already in value order.
void write_order_index(ByteWriter& out, const SortedDictionary& dictionary,
                       std::span<const std::uint32_t> raw_codes) {
  dispatch_row_type(raw_codes.size(), [&]<typename Row>(Row) {
    std::vector<Row> sorted(dictionary.non_null_count);
    std::vector<std::uint32_t> next = dictionary.run_starts;
    for (std::size_t row = 0; row < raw_codes.size(); ++row) {
      const std::uint32_t code = dictionary.code_by_raw_code[raw_codes[row]];
      if (code != SortedDictionary::kNullCode) sorted[next[code]++] = static_cast<Row>(row);
    }
    std::vector<std::uint64_t> ends((dictionary.non_null_count + 63) / 64);
    for (const std::uint32_t end : next) ends[(end - 1) / 64] |= std::uint64_t{1} << (end - 1) % 64;
    out.put_array(sorted);
    out.put_array(ends);
  });
}

// Returns the unit of fixed-point values before division: seconds per step for dates, otherwise 1.
double get_storage_step(ColumnKind kind, TimeUnit unit) {
  if (kind != ColumnKind::date || unit == TimeUnit::instant) return 1;
  return unit == TimeUnit::hour ? kHourSeconds : kDaySeconds;
}

// Returns `number` * `divisor` / `step` rounded to the nearest integer, or 0 on overflow.
std::int32_t to_fixed_point(double number, double step, double divisor) {
  const double scaled = number * divisor / step;
  if (std::abs(scaled) >= std::numeric_limits<std::int32_t>::max()) return 0;
  return static_cast<std::int32_t>(scaled + std::copysign(0.5, scaled));
}

// Returns the smallest power of ten that scales all `numbers` losslessly to int32, or 0 if none.
double find_fixed_point_divisor(std::span<const double> numbers, double step) {
  for (int decimals = 0, divisor = 1; decimals < 9; ++decimals, divisor *= 10) {
    const auto fits = [&](double number) {
      return to_fixed_point(number, step, divisor) * step / divisor == number;
    };
    if (std::ranges::all_of(numbers, fits)) return divisor;
  }
  return 0;
}

void write_numbers(ByteWriter& out, const std::vector<double>& items, double step, double divisor) {
  if (divisor == 0) {
    out.put_array(items);
    return;
  }
  std::vector<std::int32_t> scaled(items.size());
  std::ranges::transform(items, scaled.begin(),
                         [&](double number) { return to_fixed_point(number, step, divisor); });
  out.put_array(scaled);
}

void write_texts(ByteWriter& out, const std::vector<std::string_view>& texts, DecimalMark mark) {
  std::vector<std::uint32_t> offsets(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) offsets[i + 1] = offsets[i] + texts[i].size();
  // Sorted texts are scattered in memory. Copying them before hashing overlaps the cache misses.
  std::vector<char> bytes(offsets.back());
  std::vector<KeyHash> keys(texts.size());
  parallel_for_ranges(texts.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) std::ranges::copy(texts[i], &bytes[offsets[i]]);
    for (std::size_t i = begin; i < end; ++i)
      keys[i] = make_text_key({&bytes[offsets[i]], texts[i].size()}, mark);
  });
  out.put_array(keys);
  out.put_array(offsets);
  out.put_array(bytes);
}

}  // namespace

Column::Column(ByteView encoded) {
  ByteReader in(encoded);
  header_ = in.get<Header>();
  step_ = get_storage_step(header_.kind, header_.unit);
  dispatch_row_type(header_.row_count, [&]<typename Row>(Row) {
    order_.rows = in.get_array<Row>(header_.non_null_count);
  });
  order_.run_ends = in.get_array<std::uint64_t>((std::size_t{header_.non_null_count} + 63) / 64);
  if (header_.kind == ColumnKind::text) {
    text_keys_ = in.get_array<KeyHash>(distinct_count());
    text_offsets_ = in.get_array<std::uint32_t>(distinct_count() + 1);
    text_ = in.get_array<char>(text_offsets_.back());
  } else if (header_.divisor == 0) {
    double_values_ = in.get_array<double>(distinct_count());
  } else {
    fixed_point_values_ = in.get_array<std::int32_t>(distinct_count());
  }
}

bool Column::is_integral() const {
  if (kind() == ColumnKind::text) return false;
  if (header_.divisor != 0) return header_.divisor == 1;
  return std::ranges::all_of(double_values_, is_exact_integer);
}

std::optional<KeyHash> Column::get_key(std::size_t code) const {
  if (kind() == ColumnKind::text) return text_keys_[code];
  const double value = number(code);
  if (kind() == ColumnKind::date) return make_date_key(value);
  if (!is_exact_integer(value)) return std::nullopt;
  return make_integer_key(static_cast<std::int64_t>(value));
}

Bytes Column::encode(const DictionaryColumn& cells, const ColumnType& type) {
  ByteWriter out;
  const auto write_header_and_order = [&](const SortedDictionary& dictionary, double divisor) {
    out.put(Header{.row_count = static_cast<std::uint32_t>(cells.row_codes.size()),
                   .non_null_count = dictionary.non_null_count,
                   .distinct_count = static_cast<std::uint32_t>(dictionary.raw_code_by_code.size()),
                   .kind = type.kind,
                   .unit = type.unit,
                   .divisor = divisor});
    write_order_index(out, dictionary, cells.row_codes);
  };

  if (type.kind == ColumnKind::text) {
    const std::vector<std::string_view> texts = type.get_texts(cells);
    const SortedDictionary dictionary(OwnedOrderIndex::build(texts), cells);
    write_header_and_order(dictionary, 0);
    write_texts(out, gather(texts, dictionary.raw_code_by_code), type.mark);
  } else {
    const std::vector<double> values = type.parse_numbers(cells);
    const SortedDictionary dictionary(OwnedOrderIndex::build(values), cells);
    const std::vector<double> numbers = gather(values, dictionary.raw_code_by_code);
    const double step = get_storage_step(type.kind, type.unit);
    const double divisor = find_fixed_point_divisor(numbers, step);
    write_header_and_order(dictionary, divisor);
    write_numbers(out, numbers, step, divisor);
  }
  return std::move(out).take();
}

}  // namespace lakelift
