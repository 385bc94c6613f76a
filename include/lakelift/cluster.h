#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

// Distributed execution (docs/guide/clusters.md). The library encodes work as opaque messages; a
// Cluster delivers each to a Worker and returns the reply. The Python package implements a Cluster
// on Dask.

namespace lakelift {

using Message = std::vector<std::byte>;

// Executes messages on a remote machine. A reply depends only on the messages received so far, so a
// lost worker can be rebuilt by replaying them. Messages must come from the same release and from a
// trusted sender: a message may contain a command to run. Not thread-safe.
class Worker {
 public:
  // Uses at most `threads` threads; 0 means one per core.
  explicit Worker(int threads);
  ~Worker();

  // Executes `message` and returns the reply. An error during execution is encoded in the reply.
  Message answer(std::span<const std::byte> message);

  class Objects;

 private:
  int threads_;
  std::unique_ptr<Objects> objects_;
};

// A group of workers that keep their state for the duration of one operation.
class Team {
 public:
  virtual ~Team() = default;

  // Sends `messages[i]` to member i and waits for all replies. An empty message is not sent, and
  // gets an empty reply. Called from one thread at a time.
  virtual std::vector<Message> exchange(std::vector<Message> messages) = 0;
};

// Thread-safe. An exception from any method aborts the operation and propagates to the caller.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // Return the number of worker processes, and their total number of threads. Both are at least 1.
  virtual std::size_t processes() = 0;
  virtual std::size_t threads() = 0;

  // Executes each message on a new single-threaded Worker, on any free process, and returns the
  // replies. `messages` are ordered by descending expected run time.
  virtual std::vector<Message> run(std::vector<Message> messages) = 0;

  // Creates `members` new Workers, each with a dedicated process and its threads where possible.
  virtual std::unique_ptr<Team> team(std::size_t members) = 0;
};

}  // namespace lakelift
