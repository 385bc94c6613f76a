#include "io/table_format.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "io/csv/csv_format.h"
#include "io/json/json_format.h"
#include "io/parquet/parquet_format.h"
#include "io/xlsx/xlsx_format.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// The registry. Only append to it: index files depend on each format's index, its FormatId.
constexpr std::array kTableFormats{
    &csv_format,         // 0
    &tsv_format,         // 1
    &plain_text_format,  // 2
    &parquet_format,     // 3
    &json_format,        // 4
    &json_lines_format,  // 5
    &xlsx_format,        // 6
};

std::optional<FormatId> find_format(auto predicate) {
  const auto found = std::ranges::find_if(kTableFormats, predicate);
  if (found == kTableFormats.end()) return std::nullopt;
  return static_cast<FormatId>(found - kTableFormats.begin());
}

// `suffix` must be in lowercase.
bool ends_with_ignoring_case(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() &&
         std::equal(suffix.rbegin(), suffix.rend(), text.rbegin(),
                    [](char expected, char c) { return to_lower(c) == expected; });
}

// Joins two or more `items` as in "a, b or c".
std::string join_alternatives(std::span<const std::string_view> items) {
  return fmt::format("{} or {}", fmt::join(items.first(items.size() - 1), ", "), items.back());
}

}  // namespace

bool TableFormat::matches(std::string_view file_name) const {
  constexpr std::string_view kGzipExtension = ".gz";
  if (allows_gzip && ends_with_ignoring_case(file_name, kGzipExtension))
    file_name.remove_suffix(kGzipExtension.size());
  return std::ranges::any_of(extensions, [&](std::string_view extension) {
    return ends_with_ignoring_case(file_name, extension);
  });
}

std::span<const TableFormat* const> get_formats() { return kTableFormats; }

const TableFormat& get_format(FormatId id) { return *kTableFormats.at(static_cast<unsigned>(id)); }

std::optional<FormatId> detect_file_format(std::string_view file_name) {
  return find_format([&](const TableFormat* format) { return format->matches(file_name); });
}

std::string_view strip_format_extension(std::string_view path) {
  // A second iteration removes the extension before .gz.
  while (detect_file_format(path)) path = path.substr(0, path.rfind('.'));
  return path;
}

std::optional<FormatId> detect_directory_format(std::span<const std::string> files) {
  return find_format([&](const TableFormat* format) {
    return format->is_table_directory && format->is_table_directory(files);
  });
}

const TableFormat& get_output_format(const std::filesystem::path& destination) {
  const std::string extension = to_lower(destination.extension().string());
  std::vector<std::string_view> supported;
  for (const TableFormat* format : kTableFormats) {
    if (!format->write) continue;
    supported.push_back(format->extensions.front());
    if (extension == supported.back()) return *format;
  }
  throw InputError(fmt::format("cannot tell which format to write {} in", destination.string()),
                   {"try: a name that ends in " + join_alternatives(supported)});
}

std::string describe_formats() {
  std::vector<std::string_view> labels;
  for (const TableFormat* format : kTableFormats) {
    if (!format->label.empty()) labels.push_back(format->label);
  }
  return join_alternatives(labels);
}

}  // namespace lakelift
