#include "io/arrow/batches.h"

#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

#include "io/arrow/arrow_formatter.h"
#include "io/limits.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Enough for most doubles. Reserved pages that stay unused are never touched.
constexpr std::size_t kEstimatedCellBytes = 20;

// The `release` callback of an Arrow struct whose `private_data` points to a `PrivateData`.
template <typename PrivateData, typename Struct>
void release_private_data(Struct* exported) {
  delete static_cast<PrivateData*>(exported->private_data);
  exported->release = nullptr;
}

// Each child owns its memory, since the consumer may keep it longer than its parent.
template <typename Struct>
struct ArrowChildren {
  std::vector<ArrowOwned<Struct>> owned;
  std::vector<Struct*> pointers;
  const void* no_validity = nullptr;
};

// Returns `parent` with one child per column, each created by `make_child`.
template <typename Struct>
Struct make_parent(Struct parent, std::span<const AddedColumn> columns, auto make_child) {
  auto children = std::make_unique<ArrowChildren<Struct>>();
  children->owned.reserve(columns.size());
  for (const AddedColumn& column : columns)
    children->pointers.push_back(children->owned.emplace_back(make_child(column)).get());
  parent.n_children = static_cast<std::int64_t>(columns.size());
  parent.children = children->pointers.data();
  if constexpr (requires { parent.buffers; }) parent.buffers = &children->no_validity;
  parent.release = release_private_data<ArrowChildren<Struct>>;
  parent.private_data = children.release();
  return parent;
}

const char* get_arrow_format(const GroupValues& values) {
  if (values.kind == ColumnKind::text) return "U";
  if (values.kind == ColumnKind::number) return "g";
  return values.unit < TimeUnit::day ? "tsu:" : "tdD";
}

ArrowSchema make_arrow_field(const AddedColumn& column) {
  auto* name = new std::string(column.name);
  return {.format = get_arrow_format(column.groups),
          .name = name->c_str(),
          .flags = ARROW_FLAG_NULLABLE,
          .release = release_private_data<std::string>,
          .private_data = name};
}

struct ArrowColumnBuffers {
  std::vector<std::uint8_t> validity;
  std::vector<std::byte> values;  // for text, row count + 1 offsets into `text`
  std::string text;
  std::array<const void*, 3> pointers{};
  std::int64_t null_count = 0;

  // `first_slot` is the index in `values` of the first row. `convert` is also called for nulls.
  void fill(const AddedColumn& column, std::size_t first_slot, auto convert) {
    const std::vector<std::uint32_t>& groups = *column.row_groups;
    constexpr std::size_t kWidth = sizeof(decltype(convert(0.0)));
    validity.resize(groups.size() / 8 + 1);
    values.resize((groups.size() + 1) * kWidth);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const double value = column.groups.values[groups[row]];
      const auto stored = convert(value);
      std::memcpy(&values[(first_slot + row) * kWidth], &stored, kWidth);
      validity[row / 8] |= !std::isnan(value) << (row % 8);
      null_count += std::isnan(value);
    }
    pointers = {validity.data(), values.data(), text.data()};
  }
};

// Scaling the full value would round times far from the epoch to several microseconds.
std::int64_t to_epoch_microseconds(double seconds) {
  if (std::isnan(seconds)) return 0;
  const double whole_seconds = std::floor(seconds);
  return std::llround(whole_seconds) * 1'000'000 + std::llround((seconds - whole_seconds) * 1e6);
}

std::int32_t to_epoch_days(double seconds) {
  return std::isnan(seconds) ? 0 : static_cast<std::int32_t>(std::floor(seconds / kDaySeconds));
}

ArrowArray make_arrow_array(const AddedColumn& column) {
  const GroupValues& groups = column.groups;
  auto buffers = std::make_unique<ArrowColumnBuffers>();
  if (groups.kind == ColumnKind::text) {
    buffers->fill(column, 1, [&](double code) {
      if (!std::isnan(code)) buffers->text += groups.categories[static_cast<std::size_t>(code)];
      return static_cast<std::int64_t>(buffers->text.size());
    });
  } else if (groups.kind == ColumnKind::number) {
    buffers->fill(column, 0, [](double number) { return number; });
  } else if (groups.unit < TimeUnit::day) {
    buffers->fill(column, 0, to_epoch_microseconds);
  } else {
    buffers->fill(column, 0, to_epoch_days);
  }
  return {.length = static_cast<std::int64_t>(column.row_groups->size()),
          .null_count = buffers->null_count,
          .n_buffers = groups.kind == ColumnKind::text ? 3 : 2,
          .buffers = buffers->pointers.data(),
          .release = release_private_data<ArrowColumnBuffers>,
          .private_data = buffers.release()};
}

struct SingleBatchStream {
  std::vector<AddedColumn> columns;
  std::size_t row_count = 0;
  bool is_consumed = false;

  void export_struct(ArrowSchema& schema) const {
    schema = make_parent(ArrowSchema{.format = "+s", .name = ""}, columns, make_arrow_field);
  }
  void export_struct(ArrowArray& batch) {
    const ArrowArray parent{.length = static_cast<std::int64_t>(row_count), .n_buffers = 1};
    batch = std::exchange(is_consumed, true) ? ArrowArray{}
                                             : make_parent(parent, columns, make_arrow_array);
  }
};

// No exception may cross the C interface.
template <typename Struct>
int run_stream_callback(ArrowArrayStream* stream, Struct* out) try {
  static_cast<SingleBatchStream*>(stream->private_data)->export_struct(*out);
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

}  // namespace

ArrowBatches::ArrowBatches(ArrowArrayStream stream) {
  ArrowOwned owned(stream);
  const auto check_status = [&](int status) {
    if (status == 0) return;
    const char* reason = owned->get_last_error(owned.get());
    throw InputError("cannot read the table: " +
                     (reason ? reason : std::generic_category().message(status)));
  };
  check_status(owned->get_schema(owned.get(), schema_.get()));
  if (std::string_view(schema_->format) != "+s") {
    throw InputError("cannot read the table: it is a single column",
                     {"try: a table that has this column in it"});
  }
  while (true) {
    ArrowOwned<ArrowArray> batch;
    check_status(owned->get_next(owned.get(), batch.get()));
    if (!batch->release) return;
    row_count_ += batch->length;
    batches_.push_back(std::move(batch));
  }
}

std::vector<std::string> ArrowBatches::get_column_names() const {
  std::vector<std::string> names(schema_->n_children);
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (const char* name = schema_->children[column]->name) names[column] = name;
  }
  return names;
}

FetchedColumn ArrowBatches::fetch_column(std::size_t column,
                                         std::span<const std::uint32_t> rows) const try {
  const ArrowValueFormatter formatter(*schema_->children[column]);
  FetchedColumn fetched{.is_numeric = formatter.is_numeric()};
  std::string& text = fetched.cells.text();
  fetched.cells.reserve(rows.size(), rows.size());
  text.reserve(rows.size() * kEstimatedCellBytes);
  auto batch = batches_.begin();
  std::int64_t first_row = 0;
  for (const std::int64_t row : rows) {
    while (row >= first_row + (*batch)->length) first_row += (*batch++)->length;
    const std::size_t start = text.size();
    formatter.append_value(*(*batch)->children[column], (*batch)->offset + row - first_row, text);
    check_cell_size(text.size() - start);
    fetched.cells.add_cell_range(start, text.size() - start);
    fetched.cells.end_row();
  }
  return fetched;
} catch (const InputError& error) {
  throw InputError(
      fmt::format("cannot read the column \"{}\": {}", get_column_names()[column], error.what()),
      {"try: casting it to text or a plain number, or leaving it out"});
}

ArrowArrayStream export_arrow_stream(std::vector<AddedColumn> columns, std::size_t row_count) {
  return {.get_schema = run_stream_callback<ArrowSchema>,
          .get_next = run_stream_callback<ArrowArray>,
          .get_last_error = [](ArrowArrayStream*) { return "out of memory"; },
          .release = release_private_data<SingleBatchStream>,
          .private_data = new SingleBatchStream{std::move(columns), row_count}};
}

}  // namespace lakelift
