#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "table/text_table.h"

// Builds scripts in DuckDB's SQL. Values and names are escaped so that no input can inject SQL.

namespace lakelift::sql {

// Returns a string expression, with control characters written as chr() calls.
std::string to_literal(std::string_view text);

// Returns a literal that parses to the same double, or NULL for NaN.
std::string to_literal(double number);

// Throws InputError if `name` contains a control character other than a tab or a line break.
std::string quote_identifier(std::string_view name);

// Returns a single-line SQL comment, including the newline.
std::string format_comment(std::string_view text);

// A query of named steps (materialized CTEs), which may use earlier steps and the macros in *.sql.
class Script {
 public:
  // Adds `select` as a step and returns its unique name, which is derived from `prefix`.
  std::string add_step(std::string_view prefix, std::string_view comment, std::string_view select);

  // Returns a script that ends in `select` and defines only the macros and steps that it uses.
  std::string render(std::string_view select) const;

  // Runs render(`select`) in DuckDB, reading the lake's files from `directory`. All result columns
  // must be text; NULL becomes an empty cell. Throws InputError with DuckDB's message.
  TextRows run(std::string_view select, const std::filesystem::path& directory) const;

  // A step or a macro.
  struct Definition {
    std::string name;
    std::string text;
  };

 private:
  std::vector<Definition> steps_;
};

}  // namespace lakelift::sql
