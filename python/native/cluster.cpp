// Connects the Cluster and Worker interfaces to lakelift/_dask.py and lakelift/_tasks.py.

#include "lakelift/cluster.h"

#include <memory>
#include <span>
#include <vector>

#include "bindings.h"
#include "python_dispatcher.h"

namespace lakelift {
namespace {

std::span<const std::byte> as_byte_span(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

// Calls `object.method(messages)` on the Python thread and returns the replies.
std::vector<Message> send_messages(PythonDispatcher& dispatcher, nb::handle object,
                                   const char* method, const std::vector<Message>& messages) {
  std::vector<Message> replies;
  dispatcher.call_and_wait([&] {
    nb::list payloads;
    for (const Message& message : messages)
      payloads.append(nb::bytes(message.data(), message.size()));
    for (const nb::handle reply : object.attr(method)(payloads)) {
      const auto bytes = as_byte_span(nb::cast<nb::bytes>(reply));
      replies.emplace_back(bytes.begin(), bytes.end());
    }
  });
  return replies;
}

// Handles are not reference-counted, so any thread may destroy these. The cluster owns the team.
class PythonTeam : public Team {
 public:
  PythonTeam(nb::handle object, PythonDispatcher& dispatcher)
      : object_(object), dispatcher_(dispatcher) {}

  std::vector<Message> exchange(std::vector<Message> messages) override {
    return send_messages(dispatcher_, object_, "exchange", messages);
  }

 private:
  nb::handle object_;
  PythonDispatcher& dispatcher_;
};

class PythonCluster : public Cluster {
 public:
  PythonCluster(nb::handle object, PythonDispatcher& dispatcher)
      : object_(object), dispatcher_(dispatcher) {}

  std::size_t processes() override { return call_count_method("get_process_count"); }
  std::size_t threads() override { return call_count_method("get_thread_count"); }

  std::vector<Message> run(std::vector<Message> messages) override {
    return send_messages(dispatcher_, object_, "run", messages);
  }

  std::unique_ptr<Team> team(std::size_t members) override {
    nb::handle team;
    dispatcher_.call_and_wait([&] { team = object_.attr("create_team")(members).ptr(); });
    return std::make_unique<PythonTeam>(team, dispatcher_);
  }

 private:
  std::size_t call_count_method(const char* method) {
    std::size_t result = 0;
    dispatcher_.call_and_wait([&] { result = nb::cast<std::size_t>(object_.attr(method)()); });
    return result;
  }

  nb::handle object_;
  PythonDispatcher& dispatcher_;
};

nb::bytes handle_message(Worker& worker, const nb::bytes& message) {
  const auto bytes = as_byte_span(message);
  Message reply;
  {
    const nb::gil_scoped_release released;
    reply = worker.answer(bytes);
  }
  return nb::bytes(reply.data(), reply.size());
}

}  // namespace

std::shared_ptr<Cluster> make_python_cluster(nb::handle object, PythonDispatcher& dispatcher) {
  return object.is_none() ? nullptr : std::make_shared<PythonCluster>(object, dispatcher);
}

void bind_worker(nb::module_& module) {
  nb::class_<Worker>(module, "Worker").def(nb::init<int>()).def("handle_message", handle_message);
}

}  // namespace lakelift
