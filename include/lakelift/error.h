#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>

namespace lakelift {

// An invalid argument or unusable input: an error that the user can correct. what() returns the
// cause on one line, then one indented line for each of `details` (evidence or a remedy).
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause, std::initializer_list<std::string> details = {});
};

}  // namespace lakelift
