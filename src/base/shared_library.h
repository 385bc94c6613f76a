#pragma once

#include <string>

namespace lakelift {

// A shared library that is loaded with dlopen() and never unloaded. Thread-safe.
class SharedLibrary {
 public:
  // `display_name` is used in error messages. Both methods throw std::runtime_error.
  SharedLibrary(const std::string& file, std::string display_name);
  void* get_symbol(const char* name) const;

 private:
  void* check_not_null(void* pointer) const;

  std::string display_name_;
  void* handle_;
};

}  // namespace lakelift
