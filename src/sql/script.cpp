#include "sql/script.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "io/parquet/connection.h"
#include "lakelift/error.h"
#include "table/number.h"

namespace lakelift::sql {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

std::string replace_control_characters(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, is_control, ' ');
  return line;
}

// The macro definitions, each terminated by an empty line.
constexpr std::string_view kMacros =
#include "macros.inc"
    ;

std::vector<Script::Definition> parse_macros() {
  constexpr std::string_view kMacroKeyword = " MACRO ";
  std::vector<Script::Definition> macros;
  for (std::string_view rest = kMacros; !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find("\n\n") + 2);
    const std::string_view name = text.substr(text.find(kMacroKeyword) + kMacroKeyword.size());
    macros.push_back({std::string(name.substr(0, name.find('('))), std::string(text)});
    rest.remove_prefix(text.size());
  }
  return macros;
}

bool contains_identifier(std::string_view text, std::string_view name) {
  for (std::size_t i = 0; (i = text.find(name, i)) != std::string_view::npos;) {
    i += name.size();
    const char next = i < text.size() ? text[i] : ' ';
    if (!is_letter(next) && !is_digit(next) && next != '_') return true;
  }
  return false;
}

// Returns the text of the `definitions` that `query` uses, directly or transitively, in order.
std::vector<std::string_view> collect_dependencies(std::span<const Script::Definition> definitions,
                                                   std::string_view query) {
  std::vector<std::string_view> texts;
  for (const Script::Definition& entry : definitions | std::views::reverse) {
    const auto is_used_in = [&](std::string_view text) {
      return contains_identifier(text, entry.name);
    };
    if (is_used_in(query) || std::ranges::any_of(texts, is_used_in)) texts.push_back(entry.text);
  }
  std::ranges::reverse(texts);
  return texts;
}

}  // namespace

std::string to_literal(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (is_control(c)) {
      quoted += fmt::format("' || chr({}) || '", static_cast<int>(c));
    } else {
      quoted.append(c == '\'' ? 2 : 1, c);
    }
  }
  quoted += '\'';
  return std::ranges::any_of(text, is_control) ? '(' + quoted + ')' : quoted;
}

std::string to_literal(double number) {
  if (std::isnan(number)) return "NULL";
  const std::string text = format_number(number);
  // Without an exponent the literal would be a DECIMAL, which may round differently.
  return is_exact_integer(number) || text.find('e') != std::string::npos ? text : text + "e0";
}

std::string quote_identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) {
    if (is_control(c) && !is_space(c)) {
      throw InputError(
          fmt::format("the name \"{}\" has a control character", replace_control_characters(name)));
    }
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted + '"';
}

std::string format_comment(std::string_view text) {
  return "-- " + replace_control_characters(text) + '\n';
}

std::string Script::add_step(std::string_view prefix, std::string_view comment,
                             std::string_view select) {
  std::string name = fmt::format("lakelift_{}_{}", prefix, steps_.size() + 1);
  steps_.push_back(
      {name, fmt::format("{}{} AS MATERIALIZED (\n  {})", format_comment(comment), name, select)});
  return name;
}

std::string Script::render(std::string_view select) const {
  const std::vector<std::string_view> steps = collect_dependencies(steps_, select);
  std::string query(select);
  if (!steps.empty()) query = fmt::format("WITH\n{}\n\n{}", fmt::join(steps, ",\n\n"), select);
  const std::vector<Definition> macros = parse_macros();
  return fmt::format("{}{};\n", fmt::join(collect_dependencies(macros, query), ""), query);
}

TextRows Script::run(std::string_view select, const std::filesystem::path& directory) const try {
  const duck::Connection connection;
  connection.execute("SET VARIABLE lakelift_lake = " + to_literal(directory.string()));
  duck::Result result = connection.execute(render(select));
  const std::size_t column_count = duck::api().column_count(result.address());
  TextRows rows;
  for (duck::Chunk chunk; (chunk = duck::fetch_chunk(result)).get();) {
    std::vector<duck::VectorView> columns;
    columns.reserve(column_count);
    for (std::size_t c = 0; c < column_count; ++c) columns.emplace_back(chunk, c);
    for (std::size_t row = 0; row < duck::get_row_count(chunk); ++row) {
      for (const duck::VectorView& column : columns)
        rows.add_cell(column.is_null(row) ? "" : column.text(row));
      rows.end_row();
    }
  }
  return rows;
} catch (const duck::Error& error) {
  throw InputError(error.what());
}

}  // namespace lakelift::sql
