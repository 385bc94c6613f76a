#include "io/typed_reader.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/text.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Calls `step` for each column index below `count`, in parallel. Batches adjacent columns,
// since their cells share cache lines and small tables do not benefit from parallelism.
void parallel_for_columns(const TextTable& part, std::size_t count,
                          const std::function<void(std::size_t)>& step) {
  const std::size_t batch = 1 + 50'000 / (part.rows.size() + 20);
  parallel_for((count + batch - 1) / batch, [&](std::size_t i) {
    for (std::size_t c = i * batch; c < std::min(count, (i + 1) * batch); ++c) step(c);
  });
}

// Calls `consume` on each part in order, concurrently with reading the next part.
ReadReport read_parts_pipelined(
    const TableSource& source, PartSize size,
    const std::function<void(const TextTable& part, bool is_last)>& consume) {
  TextTable current;
  TaskGroup consumer_task;
  return read_parts(source, size, [&](TextTable part, bool is_last) {
    consumer_task.wait();
    current = std::move(part);
    if (is_last) {
      consume(current, true);
    } else {
      consumer_task.run([&] { consume(current, false); });
    }
  });
}

// Incrementally infers a table's column types from the parts seen so far.
class SchemaInferrer {
 public:
  explicit SchemaInferrer(const ColumnFilter& projection) : projection_(projection) {}

  const InferredSchema& schema() const { return schema_; }

  // Returns the dictionary-encoded cells of `part`, for at least the projected columns.
  std::vector<DictionaryColumn> add_part(const TextTable& part, bool is_last) {
    const bool is_only_part = is_last && schema_.row_count == 0;
    schema_.names = part.names;
    schema_.row_count += part.rows.size();
    inferrers_.resize(part.names.size());
    std::vector<DictionaryColumn> cells(inferrers_.size());
    const auto scan_columns = [&](bool is_projected) {
      parallel_for_columns(part, inferrers_.size(), [&](std::size_t c) {
        if (projection_(part.names[c]) != is_projected) return;
        cells[c] = dictionary_encode(part.rows, c);
        inferrers_[c].add(cells[c]);
      });
    };
    scan_columns(true);
    // The other columns are needed only to infer the decimal mark.
    if (!is_only_part || std::ranges::any_of(inferrers_, &TypeInferrer::is_mark_ambiguous))
      scan_columns(false);
    schema_.types = resolve_column_types(inferrers_, part.prefers_decimal_comma);
    return cells;
  }

  const InferredSchema& finish(FormatId format, ReadReport report) {
    if (schema_.row_count == 0) throw InputError("no rows under its header");
    if (get_format(format).rejects_single_column && schema_.names.size() == 1)
      throw InputError("text with no columns, not a table");
    schema_.report = std::move(report);
    return schema_;
  }

 private:
  const ColumnFilter& projection_;
  InferredSchema schema_;
  std::vector<TypeInferrer> inferrers_;
};

// Returns whether `column` holds the row numbers, starting from 0 or 1.
bool is_row_counter(const Column& column) {
  const std::size_t row_count = column.row_count();
  if (column.kind() != ColumnKind::number || column.distinct_count() != row_count || row_count < 2)
    return false;
  const double first = column.number(0);
  bool is_counter = first == 0 || first == 1;
  if (!is_counter || column.number(row_count - 1) != first + row_count - 1) return false;
  column.order().for_each([&](auto row, auto code) { is_counter = is_counter && row == code; });
  return is_counter;
}

void accumulate_column_info(const Column& part, ColumnInfo& info) {
  info.non_null_count += part.order().size();
  info.distinct_count += part.distinct_count();
  if (part.kind() == ColumnKind::text || part.distinct_count() == 0) return;
  info.min_value = std::fmin(info.min_value, part.number(0));
  info.max_value = std::fmax(info.max_value, part.number(part.distinct_count() - 1));
  info.is_integral = info.is_integral && part.is_integral();
}

// Returns the fields of `type` that determine a column's encoded bytes and keys.
auto tie_encoding(const ColumnType& type) {
  return std::tie(type.kind, type.mark, type.na_is_code, type.can_be_key, type.sentinels, type.unit,
                  type.order);
}

// Encodes the parts of one table with fixed column types. Each part is flushed to the sink only
// when the next arrives, concurrently with the encoding of that one.
class PartEncoder {
 public:
  // `projection` and `sink` must outlive the encoder.
  PartEncoder(const InferredSchema& schema, const ColumnFilter& projection,
              const EncodedPartSink& sink)
      : types_(schema.types), sink_(sink) {
    info_.columns.reserve(types_.size());
    for (std::size_t c = 0; c < types_.size(); ++c) {
      const ColumnType& type = types_[c];
      projection_.push_back(projection(schema.names[c]));
      info_.columns.push_back({.name = schema.names[c],
                               .kind = type.kind,
                               .can_be_key = type.can_be_key,
                               .is_integral = type.kind != ColumnKind::text,
                               .unit = type.unit,
                               .order = type.order});
    }
  }

  // Returns whether the types in `schema` would encode the previous parts identically.
  bool is_compatible(const InferredSchema& schema) const {
    if (schema.types.size() != types_.size()) return false;
    for (std::size_t c = 0; c < types_.size(); ++c) {
      if (projection_[c] && tie_encoding(schema.types[c]) != tie_encoding(types_[c])) return false;
    }
    return true;
  }

  void add_part(const TextTable& part, const auto& get_cells) {
    if (part.rows.size() == 0) return;
    if (row_count_ > 0) {
      wait();
      flushing_part_ = std::move(pending_part_);
      flush_task_.run([this] { flush_part(flushing_part_); });
    }
    row_count_ += part.rows.size();
    pending_part_.assign(types_.size(), {});
    parallel_for_columns(part, types_.size(), [&](std::size_t c) {
      if (projection_[c]) pending_part_[c] = Column::encode(get_cells(c), types_[c]);
    });
  }

  // Waits for the running flush and rethrows any exception from the sink.
  void wait() { flush_task_.wait(); }

  // Flushes the last part. `schema` must cover the whole table and satisfy is_compatible().
  TableInfo finish(const InferredSchema& schema) {
    if (row_count_ != schema.row_count) throw InputError("it changed while it was being read");
    wait();
    flush_part(pending_part_);
    info_.row_count = row_count_;
    for (std::size_t c = 0; c < types_.size(); ++c) {
      info_.columns[c].warning = schema.types[c].format_warning();
      info_.columns[c].order_is_ambiguous = schema.types[c].order_is_ambiguous;
      info_.columns[c].clock = schema.types[c].clock;
    }
    if (const SkippedRows& overlong = schema.report.overlong; overlong.count > 0) {
      info_.warning = fmt::format("{} left out for having more cells than the header, first: {}",
                                  format_count(overlong.count, "row"), overlong.first_row);
    }
    return std::move(info_);
  }

 private:
  void flush_part(std::vector<Bytes>& part) {
    for (std::size_t c = 0; c < part.size(); ++c) {
      if (!projection_[c]) continue;
      const Column column(part[c]);
      accumulate_column_info(column, info_.columns[c]);
      if (info_.part_count == 0) info_.columns[c].is_row_number = is_row_counter(column);
    }
    ++info_.part_count;
    sink_(std::move(part), info_);
  }

  std::vector<ColumnType> types_;
  std::vector<bool> projection_;
  const EncodedPartSink& sink_;
  TableInfo info_;  // covers the parts flushed so far
  std::size_t row_count_ = 0;
  std::vector<Bytes> pending_part_;
  std::vector<Bytes> flushing_part_;
  TaskGroup flush_task_;
};

// Encodes in one pass if the first part's types hold for the whole table, otherwise in two.
TableInfo encode_columns(const TableSource& source, PartSize size, const ColumnFilter& projection,
                         const EncodedPartSink& sink) {
  SchemaInferrer inferrer(projection);
  std::optional<PartEncoder> encoder;
  ReadReport report = read_parts_pipelined(source, size, [&](const TextTable& part, bool is_last) {
    const bool is_first = inferrer.schema().row_count == 0;
    std::vector<DictionaryColumn> cells = inferrer.add_part(part, is_last);
    if (is_first) encoder.emplace(inferrer.schema(), projection, sink);
    if (encoder && !encoder->is_compatible(inferrer.schema())) {
      encoder->wait();
      encoder.reset();
    }
    if (encoder) encoder->add_part(part, [&](std::size_t c) { return std::move(cells[c]); });
  });
  const InferredSchema& schema = inferrer.finish(source.format, std::move(report));
  if (!encoder) {
    encoder.emplace(schema, projection, sink);
    read_parts_pipelined(source, size, [&](const TextTable& part, bool /*is_last*/) {
      encoder->add_part(part, [&](std::size_t c) { return dictionary_encode(part.rows, c); });
    });
  }
  return encoder->finish(schema);
}

class LoadedTable : public TypedTable {
 public:
  LoadedTable(const TableSource& source, PartSize size, const ColumnFilter& projection) {
    info_ = encode_columns(source, size, projection, [&](auto part, const TableInfo& partial) {
      if (partial.part_count == 1) parts_.clear();
      parts_.push_back(std::move(part));
    });
  }

  const TableInfo& info() const override { return info_; }

  std::vector<Column> column(std::size_t index) const override {
    std::vector<Column> views;
    views.reserve(parts_.size());
    for (const std::vector<Bytes>& part : parts_) views.emplace_back(part[index]);
    return views;
  }

 private:
  TableInfo info_;
  std::vector<std::vector<Bytes>> parts_;
};

bool accept_any_column(const std::string& /*name*/) { return true; }

}  // namespace

InferredSchema infer_schema(const TableSource& source, PartSize size) {
  const ColumnFilter projection = accept_any_column;
  SchemaInferrer inferrer(projection);
  ReadReport report = read_parts_pipelined(
      source, size, [&](const TextTable& part, bool is_last) { inferrer.add_part(part, is_last); });
  return inferrer.finish(source.format, std::move(report));
}

TableInfo encode_table(const TableSource& source, PartSize size, const EncodedPartSink& sink) {
  return encode_columns(source, size, accept_any_column, sink);
}

std::unique_ptr<TypedTable> load_table(const TableSource& source, PartSize size,
                                       const ColumnFilter& projection) {
  return std::make_unique<LoadedTable>(source, size, projection);
}

}  // namespace lakelift
