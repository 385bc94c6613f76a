#include "catalog/table_paths.h"

#include <algorithm>
#include <string>

#include "catalog/parameters.h"

namespace lakelift {
namespace {

// Returns the first table whose path is not less than `path`, or the table count.
std::size_t find_first_table_from(const Index& index, std::string_view path) {
  std::size_t begin = 0;
  for (std::size_t end = index.table_count(); begin < end;) {
    const std::size_t middle = begin + (end - begin) / 2;
    if (index.table_name(middle).path < path) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace

std::optional<std::size_t> find_table_by_label(const Index& index, std::string_view label) {
  // Both a path and a sheet name may contain the separator.
  for (std::size_t end = label.find('#');; end = label.find('#', end + 1)) {
    const std::string_view path = label.substr(0, end);
    for (std::size_t table = find_first_table_from(index, path);
         table < index.table_count() && index.table_name(table).path == path; ++table) {
      if (index.table_name(table).label() == label) return table;
    }
    if (end == std::string_view::npos) return std::nullopt;
  }
}

std::vector<std::size_t> list_sibling_tables(const Index& index, std::size_t table) {
  const std::string_view own_path = index.table_name(table).path;
  const std::string_view directory = own_path.substr(0, own_path.rfind('/') + 1);
  std::vector<std::size_t> siblings;
  for (const bool is_forward : {false, true}) {
    const std::size_t max_size = siblings.size() + kMaxSiblingTables;
    const std::size_t last = is_forward ? index.table_count() - 1 : 0;
    for (std::size_t next = table; next != last && siblings.size() < max_size;) {
      next = is_forward ? next + 1 : next - 1;
      const std::string& path = index.table_name(next).path;
      if (!path.starts_with(directory)) break;
      const std::size_t slash = path.find('/', directory.size());
      if (slash == std::string::npos) {
        siblings.push_back(next);
      } else if (is_forward) {  // skips the subdirectory; '0' is the character after '/'
        next = find_first_table_from(index, path.substr(0, slash) + '0') - 1;
      } else {
        next = find_first_table_from(index, path.substr(0, slash + 1));
      }
    }
  }
  return siblings;
}

std::size_t count_directory_steps(std::string_view a, std::string_view b) {
  const auto [a_rest, b_rest] = std::ranges::mismatch(a, b);
  return std::count(a_rest, a.end(), '/') + std::count(b_rest, b.end(), '/');
}

}  // namespace lakelift
