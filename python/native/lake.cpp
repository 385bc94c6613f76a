// Binds Lake and inspect(). Each call releases the GIL and can be interrupted by Ctrl-C.

#include "lakelift/lake.h"

#include <filesystem>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "bindings.h"
#include "lakelift/report.h"
#include "python_dispatcher.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

// The training matrices are large, and NumPy can read a bytearray without copying it.
nb::bytearray to_bytearray(const std::vector<double>& values) {
  return nb::bytearray(values.data(), values.size() * sizeof(double));
}

// Wraps `callback`, which requires the GIL, in a function that any thread may call without it.
template <typename Argument, typename Callback>
auto make_dispatched_callback(PythonDispatcher& dispatcher, Callback callback) {
  return [&dispatcher, callback](const Argument& argument) {
    std::invoke_result_t<Callback, const Argument&> result{};
    dispatcher.call_and_wait([&] { result = callback(argument); });
    return result;
  };
}

// Copies the callbacks of `hooks`, a lakelift._hooks.Hooks, into `options`, which is then valid
// only while `hooks` is alive. The callbacks run through `dispatcher`.
void attach_hooks(nb::handle hooks, PythonDispatcher& dispatcher, DiscoverOptions& options) {
  // Handles are not reference-counted, so the library may copy them without the GIL.
  if (const nb::handle goal = hooks.attr("goal"); !goal.is_none()) {
    options.goal.function = make_dispatched_callback<Table>(
        dispatcher, [goal](const Table& table) { return nb::cast<double>(goal(Table(table))); });
  }
  if (const nb::handle goal = hooks.attr("batch_goal"); !goal.is_none()) {
    options.goal.batch_function = make_dispatched_callback<std::vector<Table>>(
        dispatcher,
        [goal](auto tables) { return nb::cast<std::vector<double>>(goal(std::move(tables))); });
  }
  if (const nb::handle model = hooks.attr("model"); !model.is_none()) {
    options.prediction.own_model =
        make_dispatched_callback<ModelJob>(dispatcher, [model](const ModelJob& job) {
          return nb::cast<std::vector<double>>(
              model(to_bytearray(job.train), to_bytearray(job.targets), to_bytearray(job.test),
                    job.categorical.size(), job.classes, job.seed));
        });
  }
  for (const nb::handle profile : hooks.attr("profiles")) {
    options.profiles.emplace_back(
        make_dispatched_callback<SampledColumn>(dispatcher, [profile](const auto& sample) {
          return nb::cast<double>(profile(to_python_str(sample.table), to_python_str(sample.column),
                                          to_python_str(sample.description), sample.rows,
                                          sample.values, sample.categories));
        }));
  }
}

// A Lake whose monitor and cluster are Python objects. Not thread-safe, so each call of the Python
// API creates its own.
class PythonLake {
 public:
  PythonLake(const fs::path& directory, LakeOptions options, nb::object cluster,
             nb::object on_progress)
      : cluster_(std::move(cluster)),
        on_progress_(std::move(on_progress)),
        dispatcher_(on_progress_),
        lake_(dispatcher_.run([&] {
          options.cluster = make_python_cluster(cluster_, dispatcher_);
          return Lake(directory, options, &dispatcher_);
        })) {}

  nb::object get_cluster() const { return cluster_; }

  // Returns a function that calls `method` through the dispatcher.
  template <typename Result, typename... Arguments>
  static auto wrap_method(Result (Lake::*method)(Arguments...) const) {
    return [method](PythonLake& self, Arguments... arguments) {
      return self.dispatcher_.run([&] { return (self.lake_.*method)(arguments...); });
    };
  }

  DiscoverResult discover(const Table& table, DiscoverOptions options, nb::handle hooks) {
    attach_hooks(hooks, dispatcher_, options);
    return dispatcher_.run([&] { return lake_.discover(table, options); });
  }

  std::string to_sql(const Recipe& recipe, const std::string& table) {
    return dispatcher_.run([&] { return lake_.to_sql(recipe, table); });
  }

  template <typename Content>
  void write(const Content& content, const fs::path& file) {
    dispatcher_.run([&] { lake_.write(content, file); });
  }

  template <typename Result>
  void write_report(const Result& result, const fs::path& file) {
    dispatcher_.run([&] { lake_.write_text(to_html(result), file); });
  }

  void check_outputs(const fs::path& table_file, const fs::path& recipe_file,
                     const std::vector<fs::path>& inputs, const fs::path& report_file) {
    dispatcher_.run([&] { lake_.check_outputs(table_file, recipe_file, inputs, report_file); });
  }

 private:
  nb::object cluster_;
  nb::object on_progress_;
  PythonDispatcher dispatcher_;
  Lake lake_;
};

InspectResult inspect_with_progress(const fs::path& path, const LakeOptions& options,
                                    nb::handle on_progress) {
  PythonDispatcher dispatcher(on_progress);
  return dispatcher.run([&] { return inspect(path, options, &dispatcher); });
}

}  // namespace

void bind_lake(nb::module_& module) {
  nb::class_<PythonLake>(module, "Lake")
      .def(nb::init<const fs::path&, LakeOptions, nb::object, nb::object>(), nb::arg("directory"),
           nb::arg("options"), nb::arg("cluster") = nb::none(), nb::arg("progress") = nb::none())
      .def_prop_ro("cluster", &PythonLake::get_cluster)
      .def("index", PythonLake::wrap_method(&Lake::index))
      .def("catalog", PythonLake::wrap_method(&Lake::catalog))
      .def("read", PythonLake::wrap_method(&Lake::read))
      .def("joins", PythonLake::wrap_method(&Lake::joins))
      .def("correlate", PythonLake::wrap_method(&Lake::correlate))
      .def("discover", &PythonLake::discover)
      .def("apply", PythonLake::wrap_method(&Lake::apply))
      .def("to_sql", &PythonLake::to_sql)
      .def("write_table", &PythonLake::write<Table>)
      .def("write_recipe", &PythonLake::write<Recipe>)
      .def("write_report", &PythonLake::write_report<DiscoverResult>)
      .def("write_report", &PythonLake::write_report<CatalogResult>)
      .def("check_outputs", &PythonLake::check_outputs);
  module.def("inspect", inspect_with_progress, nb::arg("path"), nb::arg("options"),
             nb::arg("progress").none());
}

}  // namespace lakelift
