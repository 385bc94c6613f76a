#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeinfo>
#include <utility>
#include <vector>

#include "base/serialization.h"
#include "lakelift/cluster.h"

// The RPC protocol. A request is a list of calls, each a handler id followed by its arguments. A
// reply is a status, followed by the last call's result or by an error message.

namespace lakelift {

// Identifies an object on the workers. Assigned by the driver, starting at 1.
using ObjectId = std::uint32_t;

// The objects that a worker stores between requests.
class Worker::Objects {
 public:
  // Destroys in reverse order of creation, because an object may refer to older ones.
  ~Objects() {
    while (!objects_.empty()) objects_.erase(std::prev(objects_.end()));
  }

  void insert(ObjectId id, std::shared_ptr<const void> object) { objects_[id] = std::move(object); }
  void erase(ObjectId id) { objects_.erase(id); }

  template <typename T>
  T& get(ObjectId id) const {
    return *static_cast<T*>(const_cast<void*>(objects_.at(id).get()));
  }

 private:
  std::map<ObjectId, std::shared_ptr<const void>> objects_;
};

using RpcHandler = void (*)(Worker::Objects& objects, ByteReader& arguments, ByteWriter& result);

// Registers `handler` and returns its id, which is a hash of the name of `type`.
std::uint64_t register_rpc_handler(const std::type_info& type, RpcHandler handler);

// Registers `Handler` during static initialization. The driver and the workers run the same binary,
// so their registries are equal.
template <typename Handler>
inline const std::uint64_t rpc_handler_id = register_rpc_handler(typeid(Handler), &Handler::handle);

namespace rpc {

template <typename... Values>
Bytes encode(const Values&... values) {
  ByteWriter out;
  serialize(out, values...);
  return std::move(out).take();
}

template <typename Handler, typename... Args>
Bytes encode_call(const Args&... args) {
  return encode(rpc_handler_id<Handler>, args...);
}

template <typename Value>
Value decode(const Bytes& bytes) {
  ByteReader in(bytes);
  return deserialize<Value>(in);
}

}  // namespace rpc

// Returns the last call's result, or rethrows the worker's exception: InputError,
// CorruptSegmentError and IndexMismatchError keep their type; others become std::runtime_error.
Bytes decode_reply(const Message& reply);

// The driver's connection to the workers of one job, with one worker per shard. Thread-safe.
class RpcSession {
 public:
  // Maps the index of a table to the shard that searches it.
  using TableToShard = std::function<std::size_t(std::size_t table)>;

  RpcSession(Cluster& cluster, std::size_t worker_count, TableToShard table_to_shard);

  std::size_t shard_count() const { return queued_calls_.size(); }
  std::size_t get_shard(std::size_t table) const { return table_to_shard_(table); }

  // Returns a new object id. The workers drop the object when the last copy of it is destroyed.
  std::shared_ptr<const ObjectId> allocate_object_id();

  // Queues a call that has no result. It is sent with the shard's next call, saving a round trip.
  void enqueue(std::size_t shard, Bytes call);
  void enqueue_all(const Bytes& call);

  // Sends `calls[i]` to shard i and returns each shard's result. Empty calls are skipped.
  std::vector<Bytes> send_calls(std::vector<Bytes> calls);

 private:
  std::unique_ptr<Team> team_;
  TableToShard table_to_shard_;

  std::mutex mutex_;
  std::vector<std::vector<Bytes>> queued_calls_;  // for each shard
  ObjectId last_object_id_ = 0;
};

}  // namespace lakelift
