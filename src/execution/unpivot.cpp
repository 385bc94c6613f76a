#include "execution/unpivot.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "lakelift/error.h"
#include "table/date.h"

namespace lakelift {
namespace {

struct WideColumn {
  std::size_t column;
  Timestamp time{};
};

// Sets each member's time from its column name. Returns nullopt if `parse` fails for any.
template <typename Parse>
std::optional<std::vector<WideColumn>> parse_header_times(std::vector<WideColumn> members,
                                                          const TableInfo& table, Parse parse) {
  for (WideColumn& member : members) {
    const std::optional<Timestamp> time = parse(table.columns[member.column].name);
    if (!time) return std::nullopt;
    member.time = *time;
  }
  return members;
}

// Returns the numeric columns that match `pattern`. Their names are parsed with the one date order
// that fits all of them; if there is no unique order, only the years are used.
std::vector<WideColumn> find_wide_columns(const TableInfo& table, const std::string& pattern) {
  auto families = find_column_families(table);
  std::vector<WideColumn> members;
  for (const std::size_t column : families[pattern]) members.push_back({column});
  const auto parse_with_order = [&](DateOrder order) {
    return parse_header_times(members, table, [&](auto& name) { return parse_time(name, order); });
  };
  const auto day_first = parse_with_order(DateOrder::day_first);
  const auto month_first = parse_with_order(DateOrder::month_first);
  const auto get_seconds = [](const WideColumn& member) { return member.time.seconds; };
  if (day_first && !month_first) return *day_first;
  if (month_first && !day_first) return *month_first;
  if (day_first && std::ranges::equal(*day_first, *month_first, {}, get_seconds, get_seconds))
    return *day_first;

  return *parse_header_times(members, table, [](std::string_view name) {
    const std::string_view years = find_year_range(name);
    auto time = years.empty() ? parse_time(name, DateOrder::day_first) : decode_time_code(years);
    if (!time) time = parse_time(name, DateOrder::month_first);
    return Timestamp{get_period_start(time->seconds, TimeUnit::year), TimeUnit::year};
  });
}

Bytes encode_constant_time(const Timestamp& time, std::size_t row_count) {
  const std::string text = format_time(time.seconds, time.unit);
  const DictionaryColumn cells{{"", text},
                               {0, static_cast<std::uint32_t>(row_count)},
                               std::vector<std::uint32_t>(row_count, 1)};
  return Column::encode(cells, {.kind = ColumnKind::date});
}

// Each column of the family contributes a sequence of parts, so no cell is copied.
class UnpivotedTable : public TypedTable {
 public:
  UnpivotedTable(std::shared_ptr<const TypedTable> table, const std::string& pattern)
      : table_(std::move(table)),
        members_(find_wide_columns(table_->info(), pattern)),
        info_(table_->info()) {
    if (members_.empty())
      throw InputError(fmt::format("it has no numeric columns like \"{}\"", pattern));
    info_.row_count *= members_.size();
    info_.part_count *= members_.size();
    ColumnInfo times{.name = std::string(kHeaderTimeColumn), .non_null_count = info_.row_count};
    ColumnInfo values{.name = pattern, .kind = ColumnKind::number};
    times.kind = ColumnKind::date;
    times.distinct_count = members_.size();
    std::vector<double> starts;
    TimeUnit parsed_unit = TimeUnit::instant;
    for (const WideColumn& member : members_) {
      starts.push_back(member.time.seconds);
      parsed_unit = std::max(parsed_unit, member.time.unit);
      values.non_null_count += info_.columns[member.column].non_null_count;
      values.distinct_count += info_.columns[member.column].distinct_count;
      for (const Column& part : table_->column(member.column))
        time_parts_.push_back(encode_constant_time(member.time, part.row_count()));
    }
    times.min_value = std::ranges::min(starts);
    times.max_value = std::ranges::max(starts);
    times.unit = std::max(parsed_unit, infer_time_unit(starts));
    info_.columns.insert(info_.columns.end(), {times, values});
  }

  const TableInfo& info() const override { return info_; }

  std::vector<Column> column(std::size_t index) const override {
    const std::size_t base_column_count = table_->info().columns.size();
    if (index == base_column_count) return {time_parts_.begin(), time_parts_.end()};
    std::vector<Column> parts;
    for (const WideColumn& member : members_) {
      const auto member_parts = table_->column(index < base_column_count ? index : member.column);
      parts.insert(parts.end(), member_parts.begin(), member_parts.end());
    }
    return parts;
  }

 private:
  std::shared_ptr<const TypedTable> table_;
  std::vector<WideColumn> members_;
  TableInfo info_;
  std::vector<Bytes> time_parts_;
};

}  // namespace

std::optional<std::string> get_unpivot_pattern(std::string_view name) {
  if (std::ranges::count_if(name, is_digit) < 2) return std::nullopt;
  if (parse_time(name, DateOrder::day_first) || parse_time(name, DateOrder::month_first))
    return std::string(kTimePlaceholder);
  const std::string_view years = find_year_range(name);
  if (years.empty()) return std::nullopt;
  std::string pattern(name);
  for (std::size_t index = 0; (index = pattern.find(years)) != std::string::npos;)
    pattern.replace(index, years.size(), kTimePlaceholder);
  return pattern;
}

std::map<std::string, std::vector<std::size_t>> find_column_families(const TableInfo& table) {
  std::map<std::string, std::vector<std::size_t>> families;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (table.columns[c].kind != ColumnKind::number) continue;
    if (auto pattern = get_unpivot_pattern(table.columns[c].name)) families[*pattern].push_back(c);
  }
  return families;
}

std::unique_ptr<TypedTable> unpivot(std::shared_ptr<const TypedTable> table,
                                    const std::string& pattern) {
  return std::make_unique<UnpivotedTable>(std::move(table), pattern);
}

}  // namespace lakelift
