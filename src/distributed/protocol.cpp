#include "distributed/protocol.h"

#include <algorithm>
#include <cassert>
#include <exception>
#include <stdexcept>
#include <string>

#include "base/hash.h"
#include "base/parallel.h"
#include "index/index.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

enum class RpcStatus : std::uint8_t { ok, input_error, corrupt_segment, index_mismatch, other };

std::map<std::uint64_t, RpcHandler>& get_rpc_registry() {
  static std::map<std::uint64_t, RpcHandler> registry;
  return registry;
}

Bytes dispatch_call(const Bytes& call, Worker::Objects& objects) {
  ByteReader arguments(call);
  const auto found = get_rpc_registry().find(arguments.get<std::uint64_t>());
  if (found == get_rpc_registry().end()) {
    throw InputError("a worker has another build of lakelift than this machine",
                     {"try: installing the same one on all of them"});
  }
  ByteWriter result;
  found->second(objects, arguments, result);
  return std::move(result).take();
}

struct DropObjectHandler {
  static void handle(Worker::Objects& objects, ByteReader& arguments, ByteWriter& /*result*/) {
    objects.erase(arguments.get<ObjectId>());
  }
};

}  // namespace

std::uint64_t register_rpc_handler(const std::type_info& type, RpcHandler handler) {
  const std::uint64_t id = hash_string(type.name());
  [[maybe_unused]] const auto entry = get_rpc_registry().emplace(id, handler).first;
  assert(entry->second == handler);
  return id;
}

Bytes decode_reply(const Message& reply) {
  ByteReader in(reply);
  const auto status = in.get<RpcStatus>();
  if (status == RpcStatus::ok) return deserialize<Bytes>(in);
  const auto message = deserialize<std::string>(in);
  if (status == RpcStatus::input_error)
    throw InputError(message, {"this was on a worker, which has settings and files of its own"});
  if (status == RpcStatus::corrupt_segment)
    throw CorruptSegmentError("on a worker", std::runtime_error(message));
  if (status == RpcStatus::index_mismatch) throw IndexMismatchError(message);
  throw std::runtime_error("on a worker: " + message);
}

Worker::Worker(int threads) : threads_(threads), objects_(std::make_unique<Objects>()) {}
Worker::~Worker() = default;

Message Worker::answer(std::span<const std::byte> message) {
  try {
    const Bytes aligned_copy(message.begin(), message.end());
    Bytes result;
    run_with_threads(threads_, [&] {
      for (const Bytes& call : rpc::decode<std::vector<Bytes>>(aligned_copy))
        result = dispatch_call(call, *objects_);
    });
    return rpc::encode(RpcStatus::ok, result);
  } catch (const InputError& error) {
    return rpc::encode(RpcStatus::input_error, std::string(error.what()));
  } catch (const CorruptSegmentError& error) {
    return rpc::encode(RpcStatus::corrupt_segment, std::string(error.what()));
  } catch (const IndexMismatchError& error) {
    return rpc::encode(RpcStatus::index_mismatch, std::string(error.what()));
  } catch (const std::exception& error) {
    return rpc::encode(RpcStatus::other, std::string(error.what()));
  }
}

RpcSession::RpcSession(Cluster& cluster, std::size_t worker_count, TableToShard table_to_shard)
    : team_(cluster.team(worker_count)),
      table_to_shard_(std::move(table_to_shard)),
      queued_calls_(worker_count) {}

std::shared_ptr<const ObjectId> RpcSession::allocate_object_id() {
  const auto deleter = [this](const ObjectId* id) {
    const std::unique_ptr<const ObjectId> owned(id);
    enqueue_all(rpc::encode_call<DropObjectHandler>(*id));
  };
  std::unique_lock lock(mutex_);
  const ObjectId id = ++last_object_id_;
  lock.unlock();
  return {new ObjectId(id), deleter};
}

void RpcSession::enqueue(std::size_t shard, Bytes call) {
  const std::scoped_lock lock(mutex_);
  queued_calls_[shard].push_back(std::move(call));
}

void RpcSession::enqueue_all(const Bytes& call) {
  for (std::size_t shard = 0; shard < shard_count(); ++shard) enqueue(shard, call);
}

std::vector<Bytes> RpcSession::send_calls(std::vector<Bytes> calls) {
  if (std::ranges::all_of(calls, std::ranges::empty)) return calls;
  const std::scoped_lock lock(mutex_);
  std::vector<Message> messages(shard_count());
  for (std::size_t shard = 0; shard < shard_count(); ++shard) {
    if (calls[shard].empty()) continue;
    queued_calls_[shard].push_back(std::move(calls[shard]));
    messages[shard] = rpc::encode(std::exchange(queued_calls_[shard], {}));
  }
  std::vector<Bytes> results;
  for (const Message& reply : team_->exchange(std::move(messages)))
    results.push_back(reply.empty() ? Bytes() : decode_reply(reply));
  return results;
}

}  // namespace lakelift
