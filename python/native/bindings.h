#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "lakelift/cluster.h"
#include "python_dispatcher.h"

// The parts of the module lakelift._native. lakelift/_native.pyi declares its Python interface.

namespace lakelift {

void bind_tables(nb::module_& module);
void bind_options(nb::module_& module);
void bind_lake(nb::module_& module);
void bind_worker(nb::module_& module);

// Returns a Cluster that delegates to the Python `object`, a DaskCluster, or null if it is None.
// `object` and `dispatcher` must outlive the result.
std::shared_ptr<Cluster> make_python_cluster(nb::handle object, PythonDispatcher& dispatcher);

}  // namespace lakelift

// Replaces <nanobind/stl/string.h>, which rejects the surrogate escapes that Python uses for bytes
// that are not UTF-8. A glob or command may contain them, since a file name may.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto encoded =
        steal<bytes>(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(encoded.c_str(), encoded.size());
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), text.size(), "surrogateescape");
  }
};
