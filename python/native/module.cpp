// Defines the module lakelift._native, with its results and exceptions.

#include <exception>
#include <string>
#include <system_error>
#include <vector>

#include "bindings.h"
#include "cli/commands.h"
#include "lakelift/error.h"
#include "lakelift/json.h"
#include "lakelift/report.h"
#include "python_dispatcher.h"
#include "report/text.h"

namespace lakelift {
namespace {

template <typename Result>
nb::class_<Result> bind_result(nb::module_& module, const char* name) {
  nb::class_<Result> binding(module, name);
  binding.def("to_json", [](const Result& result) { return to_json(result); });
  binding.def("to_text", [](const Result& result) { return to_python_str(to_text(result, {})); });
  return binding;
}

template <typename Result>
nb::str render_html(const Result& result, bool whole_page) {
  const auto render = [&] { return whole_page ? to_html(result) : to_html_fragment(result); };
  return to_python_str(PythonDispatcher().run(render));
}

void bind_results(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe")
      .def_static("load", &Recipe::load)
      .def_static("from_json", [](const std::string& json) { return Recipe::from_json(json); })
      .def("to_json", &Recipe::to_json);
  bind_result<IndexResult>(module, "IndexResult");
  bind_result<InspectResult>(module, "InspectResult");
  bind_result<CatalogResult>(module, "CatalogResult")
      .def("to_html", render_html<CatalogResult>, nb::arg("whole_page"));
  bind_result<JoinsResult>(module, "JoinsResult");
  bind_result<CorrelateResult>(module, "CorrelateResult").def_ro("table", &CorrelateResult::table);
  bind_result<ApplyResult>(module, "ApplyResult").def_ro("table", &ApplyResult::table);
  bind_result<DiscoverResult>(module, "DiscoverResult")
      .def_ro("table", &DiscoverResult::table)
      .def_ro("recipe", &DiscoverResult::recipe)
      .def_prop_ro("failure",
                   [](const DiscoverResult& result) { return to_python_str(result.failure); })
      .def("to_html", render_html<DiscoverResult>, nb::arg("whole_page"));
}

CommandLineOptions parse_command_line(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> argv{"lakelift"};
  for (const nb::bytes& argument : arguments) argv.push_back(argument.c_str());
  return parse_flags(static_cast<int>(argv.size()), argv.data()).value();
}

// Runs as the CLI does, printing the output and returning the exit status. Rethrows Python errors.
int run_command_line(CommandLineOptions args, nb::handle cluster) {
  PythonDispatcher dispatcher;
  args.lake_options.cluster = make_python_cluster(cluster, dispatcher);
  Terminal terminal;
  try {
    dispatcher.run([&] { run_command(args, terminal); });
    return 0;
  } catch (const nb::python_error&) {
    throw;
  } catch (const std::exception&) {
    return report_failure(terminal);
  }
}

// Only the lakelift-dask script uses this class. It is the CLI, run in a Python process for Dask.
void bind_command_line(nb::module_& module) {
  nb::class_<CommandLineOptions>(module, "CommandLine")
      .def_static("parse", parse_command_line)
      .def_ro("scheduler", &CommandLineOptions::scheduler)
      .def("run", run_command_line, nb::arg("cluster").none());
}

void translate_error(const std::exception_ptr& exception, void* input_error) {
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    PyErr_SetObject(static_cast<PyObject*>(input_error), to_python_str(error.what()).ptr());
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError,
                    nb::make_tuple(error.code().value(), to_python_str(error.what())).ptr());
  }
}

}  // namespace
}  // namespace lakelift

NB_MODULE(_native, module) {
  PyObject* input_error = PyErr_NewExceptionWithDoc(
      "lakelift.InputError", "An invalid argument or unusable input, which the caller can correct.",
      PyExc_ValueError, nullptr);
  module.attr("InputError") = nanobind::handle(input_error);
  nanobind::register_exception_translator(lakelift::translate_error, input_error);
  nanobind::set_leak_warnings(false);  // a notebook's results may outlive the interpreter

  module.attr("version") = LAKELIFT_VERSION;
  lakelift::bind_tables(module);
  lakelift::bind_options(module);
  lakelift::bind_results(module);
  lakelift::bind_lake(module);
  lakelift::bind_worker(module);
  lakelift::bind_command_line(module);
}
