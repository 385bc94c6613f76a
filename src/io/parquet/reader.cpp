#include "io/parquet/reader.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/parallel.h"
#include "base/value_format.h"
#include "io/limits.h"
#include "io/parquet/connection.h"
#include "io/parquet/source.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
constexpr std::size_t kCellsPerReadChunk = 250'000;
constexpr std::size_t kMaxReadChunkBytes = std::size_t{8} << 20;

// Appends the non-null value at `row` to `text`, in the format that ParquetReader documents.
using ValueFormatter =
    std::function<void(const duck::VectorView& values, std::size_t row, std::string& text)>;

constexpr std::int64_t kMicrosPerSecond = 1'000'000;
constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

void format_varchar(const duck::VectorView& values, std::size_t row, std::string& text) {
  text += values.text(row);
}

template <typename Stored>
void format_primitive(const duck::VectorView& values, std::size_t row, std::string& text) {
  append_number(values.at<Stored>(row), text);
}

template <typename Stored>
ValueFormatter make_decimal_formatter(std::size_t scale) {
  return [scale](const duck::VectorView& values, std::size_t row, std::string& text) {
    append_decimal(values.at<Stored>(row), scale, text);
  };
}

ValueFormatter make_decimal_formatter(const duck::LogicalType& type) {
  const std::size_t scale = duck::api().decimal_scale(type.get());
  switch (duck::api().decimal_internal_type(type.get())) {
    case DUCKDB_TYPE_SMALLINT:
      return make_decimal_formatter<std::int16_t>(scale);
    case DUCKDB_TYPE_INTEGER:
      return make_decimal_formatter<std::int32_t>(scale);
    case DUCKDB_TYPE_BIGINT:
      return make_decimal_formatter<std::int64_t>(scale);
    default:
      return make_decimal_formatter<__int128_t>(scale);
  }
}

// DuckDB represents -infinity and infinity by the extreme values of a date or timestamp.
template <typename Ticks>
bool append_if_infinite(Ticks ticks, std::string& text) {
  constexpr Ticks kInfinity = std::numeric_limits<Ticks>::max();
  if (-kInfinity < ticks && ticks < kInfinity) return false;
  text += ticks < 0 ? "-infinity" : "infinity";
  return true;
}

void format_duckdb_date(const duck::VectorView& values, std::size_t row, std::string& text) {
  const auto days = values.at<std::int32_t>(row);
  if (!append_if_infinite(days, text)) append_date(days, text);
}

template <std::int64_t kTicksPerSecond, bool kHasTimeZone = false>
void format_duckdb_timestamp(const duck::VectorView& values, std::size_t row, std::string& text) {
  const auto ticks = values.at<std::int64_t>(row);
  if (append_if_infinite(ticks, text)) return;
  append_timestamp(ticks, kTicksPerSecond, text);
  if (kHasTimeZone) text += 'Z';
}

// Returns the formatter for `type`, or an empty one for rare types, which DuckDB casts to text.
ValueFormatter make_value_formatter(const duck::LogicalType& type) {
  constexpr auto kFormatters = std::to_array<std::pair<duckdb_type, decltype(&format_varchar)>>({
      {DUCKDB_TYPE_VARCHAR, format_varchar},
      {DUCKDB_TYPE_BOOLEAN, format_primitive<bool>},
      {DUCKDB_TYPE_TINYINT, format_primitive<std::int8_t>},
      {DUCKDB_TYPE_SMALLINT, format_primitive<std::int16_t>},
      {DUCKDB_TYPE_INTEGER, format_primitive<std::int32_t>},
      {DUCKDB_TYPE_BIGINT, format_primitive<std::int64_t>},
      {DUCKDB_TYPE_UTINYINT, format_primitive<std::uint8_t>},
      {DUCKDB_TYPE_USMALLINT, format_primitive<std::uint16_t>},
      {DUCKDB_TYPE_UINTEGER, format_primitive<std::uint32_t>},
      {DUCKDB_TYPE_UBIGINT, format_primitive<std::uint64_t>},
      {DUCKDB_TYPE_FLOAT, format_primitive<float>},
      {DUCKDB_TYPE_DOUBLE, format_primitive<double>},
      {DUCKDB_TYPE_DATE, format_duckdb_date},
      {DUCKDB_TYPE_TIMESTAMP, format_duckdb_timestamp<kMicrosPerSecond>},
      {DUCKDB_TYPE_TIMESTAMP_TZ, format_duckdb_timestamp<kMicrosPerSecond, true>},
      {DUCKDB_TYPE_TIMESTAMP_NS, format_duckdb_timestamp<kNanosPerSecond>},
  });
  const duckdb_type id = duck::api().get_type_id(type.get());
  for (const auto& [key, formatter] : kFormatters) {
    if (key == id) return formatter;
  }
  return id == DUCKDB_TYPE_DECIMAL ? make_decimal_formatter(type) : ValueFormatter();
}

}  // namespace

// A chunk of rows that DuckDB has decoded, formatted as text incrementally.
class DecodedRows {
 public:
  DecodedRows(duck::Chunk chunk, std::span<const ValueFormatter> formatters)
      : chunk_(std::move(chunk)), formatters_(formatters), row_count_(duck::get_row_count(chunk_)) {
    for (std::size_t c = 0; c < formatters.size(); ++c) columns_.emplace_back(chunk_, c);
  }

  std::size_t remaining_count() const { return row_count_ - next_row_; }

  // Appends rows until none remain or `rows` holds at least `max_bytes` of text.
  void format_rows(TextRows& rows, std::size_t max_bytes) {
    while (remaining_count() > 0 && rows.text().size() < max_bytes) append_row(rows);
  }

 private:
  void append_row(TextRows& rows) {
    std::string& text = rows.text();
    const std::size_t row_begin = text.size();
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const std::size_t begin = text.size();
      if (!columns_[c].is_null(next_row_)) formatters_[c](columns_[c], next_row_, text);
      if (text.size() - begin > kMaxCellBytes) {
        throw InputError(
            fmt::format("a cell in column {} is {} MiB or longer", c + 1, kMaxCellMegabytes));
      }
      if (text.size() - row_begin > kMaxRowBytes) check_row_size(text.size() - row_begin);
      rows.add_cell_range(begin, text.size() - begin);
    }
    rows.end_row();
    ++next_row_;
  }

  duck::Chunk chunk_;
  std::span<const ValueFormatter> formatters_;
  std::vector<duck::VectorView> columns_;
  std::size_t row_count_;
  std::size_t next_row_ = 0;
};

namespace {

// The rows that one thread formats. Long cells may split them into several output chunks.
struct DecodeTask {
  std::deque<DecodedRows> pending;
  TextRows chunk;

  void format_chunk() {
    while (!pending.empty() && chunk.text().size() < kMaxReadChunkBytes) {
      pending.front().format_rows(chunk, kMaxReadChunkBytes);
      if (pending.front().remaining_count() == 0) pending.pop_front();
    }
  }
};

}  // namespace

struct ParquetReader::Scan {
  explicit Scan(const std::filesystem::path& file)
      : source(file), names(source.read_names(connection)) {
    // Most files need no cast, so try without one instead of querying the types first.
    start_query("*");
    if (formatters.size() != names.size()) throw duck::Error("its schema contradicts itself");
    if (std::ranges::all_of(formatters, &ValueFormatter::operator bool)) return;

    std::vector<std::string> selection;
    selection.reserve(formatters.size());
    for (const ValueFormatter& formatter : formatters)
      selection.push_back(fmt::format("#{}{}", selection.size() + 1, formatter ? "" : "::VARCHAR"));
    start_query(fmt::to_string(fmt::join(selection, ", ")));
  }

  void start_query(const std::string& selection) {
    result = connection.execute_streaming(
        fmt::format("SELECT {} FROM {}", selection, source.get_scan_sql()));
    formatters.resize(duck::api().column_count(result.address()));
    for (std::size_t column = 0; column < formatters.size(); ++column) {
      const duck::LogicalType type(duck::api().column_logical_type(result.address(), column));
      formatters[column] = make_value_formatter(type);
    }
  }

  std::optional<DecodedRows> fetch_rows() {
    if (finished) return std::nullopt;
    duck::Chunk chunk = duck::fetch_chunk(result);
    finished = !chunk.get();
    if (finished) return std::nullopt;
    return DecodedRows(std::move(chunk), formatters);
  }

  ParquetSource source;
  duck::Connection connection;
  std::vector<std::string> names;
  duck::Result result;
  std::vector<ValueFormatter> formatters;
  bool finished = false;
  std::optional<DecodedRows> batch;
};

ParquetReader::ParquetReader(const std::filesystem::path& file) try
    : scan_(std::make_unique<Scan>(file)) {
} catch (const duck::Error& error) {
  throw make_parquet_error(error);
}

ParquetReader::~ParquetReader() = default;

const std::vector<std::string>& ParquetReader::names() const { return scan_->names; }

bool ParquetReader::read_batch(TextRows& rows) try {
  std::optional<DecodedRows>& batch = scan_->batch;
  if (!batch || batch->remaining_count() == 0) batch = scan_->fetch_rows();
  if (batch) batch->format_rows(rows, rows.text().size() + kBatchBytes);
  return batch.has_value();
} catch (const duck::Error& error) {
  throw make_parquet_error(error);
}

void ParquetReader::read_chunks(const std::function<void(TextRows rows)>& consume) try {
  const auto decode = [&](DecodeTask& task) {
    std::size_t row_count = 0;
    while (row_count * names().size() < kCellsPerReadChunk) {
      std::optional<DecodedRows> decoded = scan_->fetch_rows();
      if (!decoded) break;
      row_count += task.pending.emplace_back(std::move(*decoded)).remaining_count();
    }
    task.chunk.reserve(row_count, row_count * names().size());
    return row_count > 0;
  };
  const auto flush_chunks = [&](DecodeTask& task) {
    for (; task.chunk.size() > 0; task.format_chunk()) consume(std::exchange(task.chunk, {}));
  };
  run_pipeline<DecodeTask>(decode, std::mem_fn(&DecodeTask::format_chunk), flush_chunks);
} catch (const duck::Error& error) {
  throw make_parquet_error(error);
}

}  // namespace lakelift
