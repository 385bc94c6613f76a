#include "io/json/json_row_builder.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "io/layout/header.h"
#include "io/limits.h"
#include "io/parameters.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Returns `rows` with each column c moved to column mapping[c].
TextRows remap_columns(std::span<const std::size_t> mapping, const TextRows& rows) {
  TextRows remapped;
  std::vector<std::string_view> cells;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    cells.assign(1, {});
    for (std::size_t column = 0; column < rows.width(row); ++column) {
      if (rows.at(row, column).empty()) continue;
      cells.resize(std::max(cells.size(), mapping[column] + 1));
      cells[mapping[column]] = rows.at(row, column);
    }
    for (const std::string_view cell : cells) remapped.add_cell(cell);
    remapped.end_row();
  }
  return remapped;
}

}  // namespace

void JsonRowBuilder::begin_object() {
  if (in_cell()) {
    open_nested('{');
    return;
  }
  if (in_record()) {
    path_ += '.';
  } else {
    begin_record();
  }
  prefix_sizes_.push_back(path_.size());
}

void JsonRowBuilder::end_object() {
  if (in_cell()) {
    close_nested('}');
    return;
  }
  prefix_sizes_.pop_back();
  if (!in_record()) end_record();
}

void JsonRowBuilder::begin_array() {
  if (in_record() || in_array_) {
    open_nested('[');
  } else {
    in_array_ = saw_array_ = true;
  }
}

void JsonRowBuilder::end_array() {
  if (in_cell()) {
    close_nested(']');
  } else {
    in_array_ = false;
  }
}

void JsonRowBuilder::add_key(std::string_view name) {
  if (in_cell()) {
    begin_value();
    append_quoted(name);
    rows_.text() += ':';
  } else {
    path_.resize(prefix_sizes_.back());
    path_ += name;
    check_cell_size(path_.size());
  }
}

void JsonRowBuilder::add_string(std::string_view text) {
  begin_value();
  if (in_cell()) {
    append_quoted(text);
  } else {
    rows_.text() += text;
  }
  end_value();
}

void JsonRowBuilder::add_literal(std::string_view raw_value) {
  begin_value();
  rows_.text() += raw_value;
  end_value();
}

void JsonRowBuilder::add_null() { add_literal(in_cell() ? "null" : ""); }

bool JsonRowBuilder::append(JsonRowBuilder& other) {
  if (other.paths_.empty() || other.in_array_ != in_array_) return false;
  std::vector<std::size_t> mapping;
  for (const std::string& path : other.paths_) {
    path_ = path;
    mapping.push_back(resolve_column());
  }
  input_bytes_ += other.input_bytes_;
  record_count_ += other.record_count_;
  check_expansion(input_bytes_, record_count_ * paths_.size());

  if (rows_.size() > 0) flush_part(false);
  const bool is_identity = std::ranges::is_sorted(mapping) && mapping.back() + 1 == mapping.size();
  rows_ = is_identity ? std::move(other.rows_) : remap_columns(mapping, other.rows_);
  return true;
}

std::optional<std::string_view> JsonRowBuilder::find_wrapped_records() const {
  if (record_array_columns_.size() != 1) return std::nullopt;
  const std::string_view list = rows_.at(0, record_array_columns_.front());
  if (list.size() <= kWrappedRecordsFraction * (rows_.text().size() + path_bytes_)) return {};
  return list;
}

void JsonRowBuilder::finish() {
  if (paths_.empty()) throw InputError(record_count_ > 0 ? "its records are empty" : "no records");
  flush_part(true);
}

void JsonRowBuilder::begin_record() {
  if (!paths_.empty() && part_size_.is_reached_by(rows_)) flush_part(false);
  cells_.clear();
  path_.clear();
  record_start_ = rows_.text().size();
  next_column_ = 0;
}

void JsonRowBuilder::end_record() {
  // Records with few keys in common expand to a table that is mostly nulls.
  check_expansion(input_bytes_, ++record_count_ * paths_.size());
  if (cells_.empty()) cells_.emplace_back();  // so that empty records count toward the part size
  for (const Span cell : cells_) rows_.add_cell_range(cell.offset, cell.size);
  rows_.end_row();
}

void JsonRowBuilder::begin_value(bool is_object) {
  if (!in_record()) throw NotARecord();
  if (cell_depth_ == 1 && !is_object) is_record_array_ = false;
  std::string& text = rows_.text();
  if (!in_cell()) {
    cell_start_ = text.size();
  } else if (text.back() != '[' && text.back() != '{' && text.back() != ':') {
    text += ',';
  }
}

void JsonRowBuilder::end_value() {
  const std::string_view cell = std::string_view(rows_.text()).substr(cell_start_);
  const bool may_wrap_records = record_count_ == 0 && !saw_array_ && cell.starts_with("[{");
  if (may_wrap_records && cell.size() > kMaxCellBytes) {
    throw InputError(fmt::format(
        "its list under a key is over the limit of {} MB; save the list alone, or as JSON Lines",
        kMaxCellMegabytes));
  }
  check_cell_size(cell.size());
  if (in_cell()) return;
  check_row_size(rows_.text().size() - record_start_);
  const std::size_t column = resolve_column();
  if (column >= cells_.size()) cells_.resize(column + 1);
  cells_[column] = {cell_start_, cell.size()};
}

void JsonRowBuilder::open_nested(char bracket) {
  begin_value(bracket == '{');
  if (!in_cell()) is_record_array_ = true;
  rows_.text() += bracket;
  ++cell_depth_;
}

void JsonRowBuilder::close_nested(char bracket) {
  rows_.text() += bracket;
  --cell_depth_;
  end_value();
  if (record_count_ == 0 && !in_cell() && is_record_array_ && rows_.text()[cell_start_ + 1] != ']')
    record_array_columns_.push_back(resolve_column());
}

void JsonRowBuilder::append_quoted(std::string_view text) {
  std::string& out = rows_.text();
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (static_cast<unsigned char>(c) >= ' ') {
      out += c;
    } else if (const auto i = std::string_view("\b\t\n\f\r").find(c); i != std::string::npos) {
      out += {'\\', "btnfr"[i]};
    } else {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

std::size_t JsonRowBuilder::resolve_column() {
  // Fast path: keys nearly always appear in the same order.
  if (next_column_ < paths_.size() && paths_[next_column_] == path_) return next_column_++;
  const auto [entry, inserted] = path_to_column_.try_emplace(path_, paths_.size());
  if (inserted) {
    paths_.push_back(path_);
    check_column_count(paths_.size());
    check_row_size(path_bytes_ += path_.size());
  }
  next_column_ = entry->second + 1;
  return entry->second;
}

void JsonRowBuilder::flush_part(bool is_last) {
  // Flushed names come first and stay unchanged, so that a new key cannot take one of them.
  names_.insert(names_.end(), paths_.begin() + names_.size(), paths_.end());
  names_ = make_unique_names(names_);
  sink_({.names = names_, .rows = std::exchange(rows_, {}), .raw_names = paths_}, is_last);
}

}  // namespace lakelift
