#include <atomic>
#include <iterator>

#include <fmt/format.h>

#include "api/lake_context.h"
#include "base/parallel.h"
#include "index/ingest.h"
#include "io/lake/lake_scan.h"
#include "io/typed_reader.h"
#include "lakelift/error.h"
#include "storage/url.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

InspectedColumn inspect_column(const std::string& name, const ColumnType& type) {
  InspectedColumn column{
      .name = name,
      .type = std::string(to_string(type.kind)),
      .can_be_key = type.can_be_key,
      .decimal_comma = type.kind == ColumnKind::number && type.mark == DecimalMark::comma,
      .missing_markers = type.null_markers,
      .caveat = type.format_warning()};
  for (const double value : type.sentinels) column.missing_markers.push_back(format_number(value));
  return column;
}

InspectedTable inspect_table(const TableSource& source, const TableName& name, PartSize part_size) {
  const InferredSchema schema = infer_schema(source, part_size);
  const ReadReport& report = schema.report;
  InspectedTable table{.path = name.label(),
                       .format = std::string(get_format(source.format).name),
                       .encoding = report.encoding,
                       .delimiter = report.delimiter ? std::string(1, *report.delimiter) : "",
                       .header_row = report.header_row,
                       .rows = schema.row_count,
                       .note_rows = report.notes.count,
                       .overlong_rows = report.overlong.count};
  for (std::size_t c = 0; c < schema.names.size(); ++c)
    table.columns.push_back(inspect_column(schema.names[c], schema.types[c]));
  return table;
}

InspectResult inspect_file(TableSource source, const std::string& path, const LakeOptions& options,
                           PartSize part_size) {
  InspectResult result;
  const auto try_read = [&](const TableName& name, const auto& read) {
    if (matches_any_glob(name, options.exclude)) return;
    try {
      read();
    } catch (const InputError& error) {
      result.skipped.push_back({name.label(), error.what()});
    }
  };
  source.encoding = select_encoding(path, options.encodings);
  try_read({path}, [&] {
    for (const std::string& sheet :
         source.sheet.empty() ? list_table_names(source) : std::vector{source.sheet}) {
      source.sheet = sheet;
      const TableName name{path, sheet};
      try_read(name, [&] { result.tables.push_back(inspect_table(source, name, part_size)); });
    }
  });
  return result;
}

InspectResult inspect_lake(const LakeFiles& lake, const LakeOptions& options, Monitor& monitor) {
  std::vector<LakeFile> files = lake.scan(monitor);
  std::erase_if(files,
                [&](const auto& file) { return matches_any_glob({file.path}, options.exclude); });
  const IngestMemoryPlan plan = IngestMemoryPlan::from_budget(options.memory, files.size());
  std::vector<InspectResult> results(files.size());
  std::atomic<std::size_t> next = 0;
  parallel_for(plan.reader_count, [&](std::size_t) {
    for (std::size_t i = next++; i < files.size(); i = next++) {
      monitor.progress("Reading", i, files.size());
      const LakeFile& file = files[i];
      if (!file.skip_reason.empty()) {
        results[i].skipped.push_back({file.path, file.skip_reason});
        continue;
      }
      try {
        const LocalFile local = lake.fetch(file);
        results[i] = inspect_file({local.path, file.format}, file.path, options, plan.part_size);
      } catch (const std::system_error& error) {
        results[i].skipped.push_back({file.path, error.code().message()});
      }
    }
  });
  InspectResult merged;
  for (InspectResult& result : results) {
    std::ranges::move(result.tables, std::back_inserter(merged.tables));
    std::ranges::move(result.skipped, std::back_inserter(merged.skipped));
  }
  return merged;
}

// `path` is the path as the user gave it, for use in messages.
InspectResult inspect_single_file(const TableSource& source, const fs::path& path,
                                  const LakeOptions& options) {
  InspectResult result = inspect_file(source, is_url(path) ? path : source.path, options,
                                      IngestMemoryPlan::from_budget(options.memory, 1).part_size);
  if (result.tables.empty() && !result.skipped.empty())
    throw InputError(fmt::format("cannot read {}: {}", path.string(), result.skipped[0].reason));
  return result;
}

InspectResult inspect_url(const S3Url& url, const LakeOptions& options, Monitor& monitor) {
  const fs::path path = url.to_string();
  if (!url.prefix.empty()) {
    if (const auto file = open_lake(path.parent_path())->find(path.filename()))
      return inspect_single_file(resolve_table_source(file->path), path, options);
  }
  return inspect_lake(*open_lake(path), options, monitor);
}

InspectResult inspect_path(const fs::path& path, const LakeOptions& options, Monitor& monitor) {
  if (std::error_code ignored;
      fs::is_directory(path, ignored) && !detect_fragment_format(list_files(path)))
    return inspect_lake(*open_lake(path), options, monitor);
  return inspect_single_file(resolve_table_source(path), path, options);
}

}  // namespace

InspectResult inspect(const fs::path& path, const LakeOptions& options, Monitor* monitor) {
  check_options(options);
  Monitor& progress = get_monitor_or_default(monitor);
  InspectResult result;
  run_with_threads(options.threads, [&] {
    result = is_url(path) ? inspect_url(S3Url::parse(path), options, progress)
                          : inspect_path(path, options, progress);
  });
  return result;
}

}  // namespace lakelift
