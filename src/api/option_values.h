#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "lakelift/discovery.h"
#include "lakelift/encoding.h"
#include "lakelift/options.h"
#include "lakelift/table.h"

// The syntax and lower bounds of option values, shared by the CLI and the Python package. An
// InputError from these functions describes only the value; the caller adds the option's name.

namespace lakelift {

// Throws InputError unless `text` starts with a number that is at least the minimum for `flag`,
// such as "--top". Does nothing if `flag` has no minimum.
void check_option_minimum(std::string_view flag, std::string_view text);

// Parses a byte count such as 100, 512MB or 4gib. Units are powers of 1024. Throws InputError.
std::size_t parse_byte_size(std::string_view text);

// Parses "regression" or "classification". Throws InputError.
Task parse_task(std::string_view text);

// Parses "error" or "warn". Throws InputError.
OnDrift parse_on_drift(std::string_view text);

// Parses a value of --encoding: [GLOB=]NAME.
EncodingRule parse_encoding_rule(const std::string& text);

// Splits `key` into column names at commas, except at commas within a column name of `table`.
std::vector<std::string> split_key_names(std::string key, const Table& table);

}  // namespace lakelift
