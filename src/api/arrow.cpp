#include "lakelift/arrow.h"

#include <cstdint>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "base/cache.h"
#include "base/text.h"
#include "io/arrow/batches.h"
#include "io/layout/header.h"
#include "io/limits.h"
#include "io/table_data.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

constexpr std::size_t kMaxArrowRows = std::numeric_limits<std::uint32_t>::max() - 1;

Table make_lazy_table(const std::vector<std::string>& names, std::size_t row_count,
                      ColumnFetcher fetch) {
  if (names.empty()) throw InputError("the table has no columns");
  check_column_count(names.size());
  if (row_count > kMaxArrowRows)
    throw InputError(fmt::format("more than the limit of {} rows", format_integer(kMaxArrowRows)));
  const auto data = std::make_shared<Table::Data>();
  data->input = std::make_shared<const InputTable>("the table", make_unique_names(names), row_count,
                                                   std::move(fetch));
  return Table(data);
}

}  // namespace

Table table_from_arrow(ArrowArrayStream stream) {
  const auto batches = std::make_shared<const ArrowBatches>(stream);
  return make_lazy_table(
      batches->get_column_names(), batches->row_count(),
      [batches](std::size_t column, auto rows) { return batches->fetch_column(column, rows); });
}

Table table_from_arrow(const std::vector<std::string>& names, std::size_t row_count,
                       ArrowColumnOpener open) {
  auto cache = std::make_shared<ConcurrentCache<std::size_t, std::unique_ptr<ArrowBatches>>>();
  const auto fetch = [cache, row_count, open = std::move(open)](std::size_t column, auto rows) {
    const ArrowBatches& batches =
        *cache->get(column, [&] { return std::make_unique<ArrowBatches>(open(column)); });
    if (batches.row_count() != row_count || batches.get_column_names().size() != 1) {
      throw InputError(fmt::format("the stream for column {} is not one column of {}", column + 1,
                                   format_count(row_count, "row")));
    }
    return batches.fetch_column(0, rows);
  };
  return make_lazy_table(names, row_count, fetch);
}

ArrowArrayStream added_to_arrow(const Table& table) {
  return export_arrow_stream(table.data().added, table.rows());
}

}  // namespace lakelift
