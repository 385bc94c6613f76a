#include "base/shared_library.h"

#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <fmt/format.h>

namespace lakelift {
namespace {

// Searches the program's RPATH, as for linked libraries. The copy bundled in a wheel has a
// "lakelift-" prefix, so that it is never confused with a copy that the user has loaded.
void* open_library(const std::string& file) {
  void* bundled = dlopen(("lakelift-" + file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  return bundled ? bundled : dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& file, std::string display_name)
    : display_name_(std::move(display_name)), handle_(check_not_null(open_library(file))) {}

void* SharedLibrary::get_symbol(const char* name) const {
  return check_not_null(dlsym(handle_, name));
}

void* SharedLibrary::check_not_null(void* pointer) const {
  if (pointer) return pointer;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): dlerror() is thread-local.
  throw std::runtime_error(fmt::format("cannot load {}: {}", display_name_, dlerror()));
}

}  // namespace lakelift
