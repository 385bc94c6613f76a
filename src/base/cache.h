#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/parallel.h"

namespace lakelift {

// Computes each key's value once and never evicts it. Thread-safe: concurrent callers with the same
// key help with the first caller's parallel loops, and other keys are not blocked.
template <typename Key, typename Value>
class ConcurrentCache {
 public:
  template <typename Make>
  const Value& get(const Key& key, Make make) {
    Entry& entry = find_or_insert(key);
    entry.once.run([&] { entry.value.emplace(make()); });
    return *entry.value;
  }

 private:
  struct Entry {
    OnceFlag once;
    std::optional<Value> value;
  };

  Entry& find_or_insert(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return entries_[key];
  }

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

// Caches the value of the most recent key only. Not thread-safe.
template <typename Key, typename Value>
class SingleEntryCache {
 public:
  template <typename Make>
  const Value& get(const Key& key, Make make) {
    if (key != key_) {
      key_.reset();
      value_.reset();
      value_.emplace(make());
      key_ = key;
    }
    return *value_;
  }

 private:
  std::optional<Key> key_;
  std::optional<Value> value_;
};

// A value that is initialized on first access, without locking. Concurrent callers may each
// construct one, but all receive the same instance.
template <typename T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  template <typename Make>
  const T& get(Make make) const {
    const T* value = value_;
    if (value) return *value;
    std::unique_ptr<const T> created(new T(make()));  // make_unique would need T to be movable
    return value_.compare_exchange_strong(value, created.get()) ? *created.release() : *value;
  }

  // Returns null if get() has not completed yet.
  const T* get_if_initialized() const { return value_; }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace lakelift
