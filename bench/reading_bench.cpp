// The native part of bench/reading.py: outputs the numbers that lakelift parses from a table.
//
// usage: reading_bench ENCODING < PATHS
// For each line of PATHS, writes the file's numeric columns as column-major raw doubles, with NaN
// for a missing value.

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "io/typed_reader.h"

namespace {

void write_numbers(const lakelift::Column& column) {
  std::vector<double> values(column.row_count(), NAN);
  column.order().for_each([&](auto row, auto code) { values[row] = column.number(code); });
  std::cout.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
}

void write_table(const lakelift::TableSource& source) {
  lakelift::encode_table(source, {}, [](const std::vector<lakelift::Bytes>& columns, const auto&) {
    for (const lakelift::Bytes& bytes : columns) {
      const lakelift::Column column(bytes);
      if (column.kind() == lakelift::ColumnKind::number) write_numbers(column);
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (std::string path; std::getline(std::cin, path); std::cout.flush()) {
    lakelift::TableSource source = lakelift::resolve_table_source(path);
    source.encoding = argv[1];
    write_table(source);
  }
}
