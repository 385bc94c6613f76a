// Binds Table, which is imported and exported through the Arrow PyCapsule interface.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bindings.h"
#include "io/arrow/batches.h"
#include "lakelift/arrow.h"

namespace lakelift {
namespace {

constexpr const char* kStreamCapsule = "arrow_array_stream";

ArrowArrayStream take_stream(nb::handle source) {
  const nb::object capsule = source.attr("__arrow_c_stream__")();
  void* stream = PyCapsule_GetPointer(capsule.ptr(), kStreamCapsule);
  if (!stream) throw nb::python_error();
  return std::exchange(*static_cast<ArrowArrayStream*>(stream), {});
}

Table table_from_stream(nb::handle source) {
  const ArrowArrayStream stream = take_stream(source);
  const nb::gil_scoped_release released;
  return table_from_arrow(stream);
}

// A Python object always owns the table, so it and `open` are destroyed with the GIL held.
Table table_from_columns(const std::vector<std::string>& names, std::size_t row_count,
                         nb::callable open) {
  return table_from_arrow(names, row_count, [open = std::move(open)](std::size_t column) {
    const nb::gil_scoped_acquire gil;
    return take_stream(open(column));
  });
}

nb::capsule export_added_columns(const Table& table, nb::handle /*requested_schema*/) {
  return {new ArrowArrayStream(added_to_arrow(table)), kStreamCapsule, [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> stream(static_cast<ArrowArrayStream*>(pointer));
            const ArrowOwned release_guard(*stream);
          }};
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_static("from_stream", table_from_stream)
      .def_static("from_columns", table_from_columns)
      .def_prop_ro("row_count", &Table::rows)
      .def("__arrow_c_stream__", export_added_columns, nb::arg("requested_schema") = nb::none());
}

}  // namespace lakelift
