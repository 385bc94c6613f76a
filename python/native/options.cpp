// Binds the public option structs under their C++ names. lakelift/_arguments.py fills them in.

#include "lakelift/options.h"

#include <string>

#include "api/option_values.h"
#include "bindings.h"
#include "lakelift/discovery.h"

namespace lakelift {
namespace {

void bind_goal_options(nb::module_& module) {
  nb::class_<GoalOptions>(module, "GoalOptions")
      .def_rw("name", &GoalOptions::name)
      .def_rw("command", &GoalOptions::command)
      .def_rw("command_seconds", &GoalOptions::command_seconds)
      .def_rw("batch", &GoalOptions::batch)
      .def_rw("min_gain", &GoalOptions::min_gain);
  nb::class_<PredictionOptions>(module, "PredictionOptions")
      .def_rw("metric", &PredictionOptions::metric)
      .def_rw("model", &PredictionOptions::model)
      .def_rw("sensitive", &PredictionOptions::sensitive)
      .def_rw("max_association", &PredictionOptions::max_association);
  nb::class_<ClusteringOptions>(module, "ClusteringOptions")
      .def_rw("clusters", &ClusteringOptions::clusters);
  nb::class_<LinkingOptions>(module, "LinkingOptions")
      .def_rw("column", &LinkingOptions::column)
      .def_rw("entities", &LinkingOptions::entities)
      .def_rw("entity_name", &LinkingOptions::entity_name)
      .def_rw("entity_id", &LinkingOptions::entity_id);
}

void bind_query_options(nb::module_& module) {
  nb::class_<JoinsOptions>(module, "JoinsOptions")
      .def(nb::init())
      .def_rw("key", &JoinsOptions::key)
      .def_rw("top", &JoinsOptions::top);
  nb::class_<ApplyOptions>(module, "ApplyOptions")
      .def(nb::init())
      .def_rw("on_drift", &ApplyOptions::on_drift);
  nb::class_<CorrelateOptions>(module, "CorrelateOptions")
      .def(nb::init())
      .def_rw("key", &CorrelateOptions::key)
      .def_rw("target", &CorrelateOptions::target)
      .def_rw("top", &CorrelateOptions::top)
      .def_rw("tables", &CorrelateOptions::tables)
      .def_rw("min_match", &CorrelateOptions::min_match);
  nb::class_<DiscoverOptions>(module, "DiscoverOptions")
      .def(nb::init())
      .def_rw("target", &DiscoverOptions::target)
      .def_rw("task", &DiscoverOptions::task)
      .def_rw("key", &DiscoverOptions::key)
      .def_rw("ignore", &DiscoverOptions::ignore)
      .def_rw("allow", &DiscoverOptions::allow)
      .def_rw("joins", &DiscoverOptions::joins)
      .def_rw("group", &DiscoverOptions::group)
      .def_rw("time", &DiscoverOptions::time)
      .def_rw("lag", &DiscoverOptions::lag)
      .def_rw("no_time", &DiscoverOptions::no_time)
      .def_rw("reject", &DiscoverOptions::reject)
      .def_rw("unions", &DiscoverOptions::unions)
      .def_rw("goal", &DiscoverOptions::goal)
      .def_rw("prediction", &DiscoverOptions::prediction)
      .def_rw("clustering", &DiscoverOptions::clustering)
      .def_rw("linking", &DiscoverOptions::linking)
      .def_rw("semantic", &DiscoverOptions::semantic)
      .def_rw("strategy", &DiscoverOptions::strategy)
      .def_rw("max_columns", &DiscoverOptions::max_columns)
      .def_rw("max_queries", &DiscoverOptions::max_queries)
      .def_rw("max_seconds", &DiscoverOptions::max_seconds)
      .def_rw("until", &DiscoverOptions::until)
      .def_rw("tau", &DiscoverOptions::tau)
      .def_rw("epsilon", &DiscoverOptions::epsilon)
      .def_rw("seed", &DiscoverOptions::seed);
}

}  // namespace

void bind_options(nb::module_& module) {
  nb::enum_<Task>(module, "Task")
      .value("regression", Task::regression)
      .value("classification", Task::classification);
  nb::enum_<OnDrift>(module, "OnDrift").value("error", OnDrift::error).value("warn", OnDrift::warn);
  nb::class_<EncodingRule>(module, "EncodingRule")
      .def_rw("glob", &EncodingRule::glob)
      .def_rw("encoding", &EncodingRule::encoding);
  nb::class_<LakeOptions>(module, "LakeOptions")
      .def(nb::init())
      .def_rw("index", &LakeOptions::index)
      .def_rw("exclude", &LakeOptions::exclude)
      .def_rw("encodings", &LakeOptions::encodings)
      .def_rw("threads", &LakeOptions::threads)
      .def_rw("memory", &LakeOptions::memory)
      .def_rw("catalog", &LakeOptions::catalog)
      .def_rw("catalog_json", &LakeOptions::catalog_json);
  bind_goal_options(module);
  bind_query_options(module);

  // Strings are passed as std::string, the only string type that bindings.h converts.
  module.def("check_option_minimum", [](const std::string& flag, const std::string& text) {
    check_option_minimum(flag, text);
  });
  module.def("parse_byte_size", [](const std::string& text) { return parse_byte_size(text); });
  module.def("parse_task", [](const std::string& text) { return parse_task(text); });
  module.def("parse_on_drift", [](const std::string& text) { return parse_on_drift(text); });
  module.def("parse_encoding_rule", parse_encoding_rule);
  module.def("split_key_names", split_key_names);
}

}  // namespace lakelift
