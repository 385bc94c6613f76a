#include "io/table_data.h"

namespace lakelift {

std::size_t Table::rows() const { return data_->input->row_count(); }

std::vector<std::string> Table::column_names() const {
  std::vector<std::string> names = data_->input->names();
  for (const AddedColumn& column : data_->added) names.push_back(column.name);
  return names;
}

std::string Table::cell(std::size_t row, std::size_t column) const {
  const std::size_t input_column_count = data_->input->names().size();
  if (column < input_column_count) return std::string(data_->input->text().at(row, column));
  const AddedColumn& added = data_->added.at(column - input_column_count);
  return added.groups.format_value(added.row_groups->at(row));
}

}  // namespace lakelift
