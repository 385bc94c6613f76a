#include "lakelift/error.h"

namespace lakelift {
namespace {

std::string format_error_message(std::string message, std::initializer_list<std::string> details) {
  for (const std::string& detail : details) {
    if (!detail.empty()) message += "\n  " + detail;
  }
  return message;
}

}  // namespace

InputError::InputError(const std::string& cause, std::initializer_list<std::string> details)
    : std::runtime_error(format_error_message(cause, details)) {}

}  // namespace lakelift
