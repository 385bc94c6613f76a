#pragma once

#include <string_view>

// What a column's name says about its place in time. Inference uses a name only where the values
// cannot decide: a due date and a delivery date are both just later than the order date.

namespace lakelift {

enum class TimeNameHint {
  birth,          // birth_date, year_built: an attribute of an entity, and never a cutoff
  creation,       // signup_date: when an entity began to exist
  plan,           // due_date: set in advance
  last_change,    // updated_at, last_login: overwritten by each change
  export_time,    // loaded_at: when the table was copied
  validity,       // valid_from
  period_end,     // week_ending, snapshot_date: no longer period follows it
  cutoff,         // the input table's time of prediction
  current_state,  // status: not a time, but a column that changes with time
};

bool has_time_hint(std::string_view name, TimeNameHint hint);

// Returns whether `name` says only that it is a time, like "date" or "Jahr", and not of what.
bool is_generic_time_name(std::string_view name);

// Returns whether a word of `name`, other than a word for time, begins like a word of `other`, as
// in delivery_date and "delivered". Ignores the words that also begin like one of `ignored`.
bool shares_word_stem(std::string_view name, std::string_view other, std::string_view ignored = {});

}  // namespace lakelift
