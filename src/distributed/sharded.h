#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace lakelift {

class RpcSession;

// Returns a non-owning shared_ptr to `object`, which must outlive it.
template <typename T>
std::shared_ptr<T> make_non_owning(T& object) {
  return {std::shared_ptr<void>(), &object};
}

// One T for each shard of the lake. On one machine there is a single shard, and a call is a plain
// function call. On a cluster each T is stored on a worker, and arguments and results go through
// Serializer. A step is thus written once, as a per-shard computation and a merge, whose result
// must not depend on the sharding.
//
// `F` is a method of T, or a function that takes a T first. Callers include sharded_calls.h.
template <typename T>
class Sharded {
 public:
  // The return type of F.
  template <auto F, typename... Args>
  using Result = std::invoke_result_t<decltype(F), T&, const Args&...>;

  explicit Sharded(std::shared_ptr<T> instance) : local_(std::move(instance)) {}
  Sharded(RpcSession& session, std::shared_ptr<const std::uint32_t> object_id)
      : session_(&session), object_id_(std::move(object_id)) {}

  template <typename Mutable>
    requires std::is_same_v<const Mutable, T>
  Sharded(const Sharded<Mutable>& other)
      : local_(other.local_), session_(other.session_), object_id_(other.object_id_) {}

  // The in-process instance, or null on a cluster.
  const std::shared_ptr<T>& local() const { return local_; }

  // Calls F on every shard and returns one result per shard.
  template <auto F, typename... Args>
  std::vector<Result<F, Args...>> call_all(const Args&... args) const;

  // Calls F on each shard with the `items` whose `table` belongs to it. A remote shard with no
  // items is skipped, and its result is default-constructed.
  template <auto F, typename Item, typename... Args>
  std::vector<Result<F, std::vector<Item>, Args...>> call_partitioned(
      const std::vector<Item>& items, const Args&... args) const;

  // Calls F for each of `items`, in parallel, on the shard of its `table`. Preserves their order.
  template <auto F, typename Item, typename... Args>
  std::vector<Result<F, Item, Args...>> call_per_item(const std::vector<Item>& items,
                                                      const Args&... args) const;

  // Stores the result of F on each shard. It may refer to the T for as long as `*this` lives.
  template <auto F, typename... Args>
  Sharded<Result<F, Args...>> derive(const Args&... args) const;
  // Like derive(), but also passes `per_shard[i]` to shard i.
  template <auto F, typename PerShard, typename... Args>
  Sharded<Result<F, PerShard, Args...>> derive_per_shard(const std::vector<PerShard>& per_shard,
                                                         const Args&... args) const;
  // Like derive(), with the constructor of U as F.
  template <typename U, typename... Args>
  Sharded<U> construct(const Args&... args) const;

 private:
  template <typename>
  friend class Sharded;

  std::shared_ptr<T> local_;
  RpcSession* session_ = nullptr;
  std::shared_ptr<const std::uint32_t> object_id_;
};

}  // namespace lakelift
