#pragma once

#include <functional>
#include <optional>
#include <tuple>

#include "base/parallel.h"
#include "base/parallel_ranges.h"
#include "base/serialization.h"
#include "distributed/protocol.h"
#include "distributed/sharded.h"

// Definitions of the Sharded<T> methods, and the RPC handlers that run them on a worker.

namespace lakelift {

// Returns `F(object, item, args...)` for each of `items`, computed in parallel.
template <auto F, typename T, typename Item, typename... Args>
auto invoke_per_item(T& object, const std::vector<Item>& items, const Args&... args) {
  using Result = std::invoke_result_t<decltype(F), T&, const Item&, const Args&...>;
  std::vector<std::optional<Result>> slots(items.size());
  parallel_for(items.size(),
               [&](std::size_t i) { slots[i].emplace(std::invoke(F, object, items[i], args...)); });
  std::vector<Result> results;
  results.reserve(slots.size());
  for (std::optional<Result>& result : slots) results.push_back(std::move(*result));
  return results;
}

namespace rpc {

// Calls F with `leading`, followed by the arguments deserialized from `in`.
template <auto F, typename... Args>
auto decode_and_invoke(ByteReader& in, auto&... leading) {
  const std::tuple<Args...> args{deserialize<Args>(in)...};
  return std::apply([&](const auto&... rest) { return std::invoke(F, leading..., rest...); }, args);
}

// Replies with `F(args...)`.
template <auto F, typename... Args>
struct RunHandler {
  static void handle(Worker::Objects& /*objects*/, ByteReader& in, ByteWriter& out) {
    serialize(out, decode_and_invoke<F, Args...>(in));
  }
};

// Replies with `F(object, args...)`.
template <typename T, auto F, typename... Args>
struct CallHandler {
  static void handle(Worker::Objects& objects, ByteReader& in, ByteWriter& out) {
    serialize(out, decode_and_invoke<F, Args...>(in, objects.get<T>(in.get<ObjectId>())));
  }
};

// Constructs the result of `make()` directly on the heap, so it need not be movable.
template <typename Make>
auto make_on_heap(Make make) {
  using Object = std::invoke_result_t<Make>;
  return std::shared_ptr<Object>(new Object(make()));  // NOLINT(modernize-make-shared)
}

// Stores `F(args...)` as a new object.
template <auto F, typename... Args>
struct CreateHandler {
  static void handle(Worker::Objects& objects, ByteReader& in, ByteWriter& /*out*/) {
    const auto id = in.get<ObjectId>();
    objects.insert(id, make_on_heap([&] { return decode_and_invoke<F, Args...>(in); }));
  }
};

// Stores `F(object, args...)` as a new object.
template <typename T, auto F, typename... Args>
struct DeriveHandler {
  static void handle(Worker::Objects& objects, ByteReader& in, ByteWriter& /*out*/) {
    const auto id = in.get<ObjectId>();
    T& source = objects.get<T>(in.get<ObjectId>());
    objects.insert(id, make_on_heap([&] { return decode_and_invoke<F, Args...>(in, source); }));
  }
};

template <typename U, typename T, typename... Args>
U construct(T& source, const Args&... args) {
  return U(source, args...);
}

}  // namespace rpc

// Creates a session's root object: shard i stores `F(inputs[i], args...)`.
template <auto F, typename PerShard, typename... Args>
auto create_sharded(RpcSession& session, const std::vector<PerShard>& inputs, const Args&... args) {
  const auto id = session.allocate_object_id();
  using Handler = rpc::CreateHandler<F, PerShard, Args...>;
  for (std::size_t shard = 0; shard < session.shard_count(); ++shard)
    session.enqueue(shard, rpc::encode_call<Handler>(*id, inputs[shard], args...));
  using Object = std::invoke_result_t<decltype(F), const PerShard&, const Args&...>;
  return Sharded<Object>(session, id);
}

// Returns `F(item, args...)` for each of `items`, each computed on any worker.
template <auto F, typename Item, typename... Args>
auto map_on_cluster(Cluster& cluster, const std::vector<Item>& items, const Args&... args) {
  using Result = std::invoke_result_t<decltype(F), const Item&, const Args&...>;
  std::vector<Message> messages;
  messages.reserve(items.size());
  for (const Item& item : items) {
    const std::vector<Bytes> calls{
        rpc::encode_call<rpc::RunHandler<F, Item, Args...>>(item, args...)};
    messages.push_back(rpc::encode(calls));
  }
  std::vector<Result> results;
  for (const Message& reply : cluster.run(std::move(messages)))
    results.push_back(rpc::decode<Result>(decode_reply(reply)));
  return results;
}

template <typename T>
template <auto F, typename... Args>
auto Sharded<T>::call_all(const Args&... args) const -> std::vector<Result<F, Args...>> {
  std::vector<Result<F, Args...>> results;
  if (local_) {
    results.push_back(std::invoke(F, *local_, args...));
    return results;
  }
  const Bytes request = rpc::encode_call<rpc::CallHandler<T, F, Args...>>(*object_id_, args...);
  for (const Bytes& result : session_->send_calls(std::vector(session_->shard_count(), request)))
    results.push_back(rpc::decode<Result<F, Args...>>(result));
  return results;
}

template <typename T>
template <auto F, typename Item, typename... Args>
auto Sharded<T>::call_partitioned(const std::vector<Item>& items, const Args&... args) const
    -> std::vector<Result<F, std::vector<Item>, Args...>> {
  if (local_) return call_all<F>(items, args...);
  std::vector<std::vector<Item>> shard_items(session_->shard_count());
  for (const Item& item : items) shard_items[session_->get_shard(item.table)].push_back(item);

  using Handler = rpc::CallHandler<T, F, std::vector<Item>, Args...>;
  using ShardResult = Result<F, std::vector<Item>, Args...>;
  std::vector<Bytes> requests(shard_items.size());
  for (std::size_t shard = 0; shard < shard_items.size(); ++shard) {
    if (!shard_items[shard].empty())
      requests[shard] = rpc::encode_call<Handler>(*object_id_, shard_items[shard], args...);
  }
  std::vector<ShardResult> results;
  for (const Bytes& result : session_->send_calls(std::move(requests)))
    results.push_back(result.empty() ? ShardResult() : rpc::decode<ShardResult>(result));
  return results;
}

template <typename T>
template <auto F, typename Item, typename... Args>
auto Sharded<T>::call_per_item(const std::vector<Item>& items, const Args&... args) const
    -> std::vector<Result<F, Item, Args...>> {
  using ItemResults = std::vector<Result<F, Item, Args...>>;
  std::vector<ItemResults> shard_results =
      call_partitioned<&invoke_per_item<F, T, Item, Args...>>(items, args...);
  if (shard_results.size() == 1) return std::move(shard_results.front());

  ItemResults results;
  std::vector<std::size_t> next_index(shard_results.size());
  for (const Item& item : items) {
    const std::size_t shard = session_->get_shard(item.table);
    results.push_back(std::move(shard_results[shard].at(next_index[shard]++)));
  }
  return results;
}

template <typename T>
template <auto F, typename... Args>
auto Sharded<T>::derive(const Args&... args) const -> Sharded<Result<F, Args...>> {
  using Derived = Sharded<Result<F, Args...>>;
  if (local_) return Derived(rpc::make_on_heap([&] { return std::invoke(F, *local_, args...); }));
  const auto id = session_->allocate_object_id();
  using Handler = rpc::DeriveHandler<T, F, Args...>;
  session_->enqueue_all(rpc::encode_call<Handler>(*id, *object_id_, args...));
  return Derived(*session_, id);
}

template <typename T>
template <auto F, typename PerShard, typename... Args>
auto Sharded<T>::derive_per_shard(const std::vector<PerShard>& per_shard, const Args&... args) const
    -> Sharded<Result<F, PerShard, Args...>> {
  if (local_) return derive<F>(per_shard.front(), args...);
  const auto id = session_->allocate_object_id();
  using Handler = rpc::DeriveHandler<T, F, PerShard, Args...>;
  for (std::size_t i = 0; i < session_->shard_count(); ++i)
    session_->enqueue(i, rpc::encode_call<Handler>(*id, *object_id_, per_shard[i], args...));
  return {*session_, id};
}

template <typename T>
template <typename U, typename... Args>
Sharded<U> Sharded<T>::construct(const Args&... args) const {
  return derive<&rpc::construct<U, T, Args...>>(args...);
}

}  // namespace lakelift
