#include "io/source.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "io/lake/lake_scan.h"
#include "io/limits.h"
#include "lakelift/error.h"
#include "storage/url.h"

namespace lakelift {

TableSource resolve_table_source(const std::filesystem::path& path) {
  check_is_local(path, "a table");
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    if (const auto format = detect_fragment_format(list_files(path))) return {path, *format};
    throw InputError(fmt::format("{} is a directory, not a table", path.string()),
                     {"try: the path of a file"});
  }
  const std::string& name = path.native();
  for (std::size_t i = name.find('#'); i != std::string::npos; i = name.find('#', i + 1)) {
    const std::string file = name.substr(0, i);
    const auto format = detect_file_format(file);
    if (format && get_format(*format).list_tables && !std::filesystem::exists(path, ignored))
      return {.path = file, .format = *format, .sheet = name.substr(i + 1)};
  }
  return {path, detect_file_format(name).value_or(kDefaultFormat)};
}

std::string select_encoding(std::string_view path, std::span<const EncodingRule> rules) {
  for (std::size_t i = rules.size(); i-- > 0;) {
    if (matches_glob(path, rules[i].glob)) return rules[i].encoding;
  }
  return {};
}

std::vector<std::string> list_table_names(const TableSource& source) {
  const TableFormat& format = get_format(source.format);
  std::vector<std::string> sheets;
  if (format.list_tables) sheets = format.list_tables(source.path);
  if (sheets.size() < 2) sheets = {""};
  return sheets;
}

ReadReport read_parts(const TableSource& source, PartSize size, const PartSink& sink) {
  std::uint64_t cell_count = 0;
  std::uint64_t row_count = 0;
  const PartSink checked_sink = [&](TextTable part, bool is_last) {
    check_column_count(part.names.size());
    check_padding(cell_count += part.rows.cell_count(), row_count += part.rows.size(),
                  part.names.size());
    sink(std::move(part), is_last);
  };
  return get_format(source.format).read(source, size, checked_sink);
}

}  // namespace lakelift
