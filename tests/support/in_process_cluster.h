#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "lakelift/cluster.h"

namespace lakelift {

// A cluster that passes each message directly to a Worker in this process. Workers share no objects
// with the driver, so all arguments and results are serialized. Use it from one thread at a time.
class InProcessCluster : public Cluster {
 public:
  explicit InProcessCluster(std::size_t process_count) : message_counts_(process_count) {}

  std::size_t processes() override { return message_counts_.size(); }
  std::size_t threads() override { return message_counts_.size(); }

  std::vector<Message> run(std::vector<Message> messages) override {
    for (Message& message : messages) message = Worker(1).answer(message);
    return messages;
  }

  std::unique_ptr<Team> team(std::size_t members) override {
    return std::make_unique<InProcessTeam>(members, message_counts_);
  }

  // The number of messages that each process has received as a member of a team.
  const std::vector<std::size_t>& message_counts() const { return message_counts_; }

 private:
  class InProcessTeam : public Team {
   public:
    InProcessTeam(std::size_t member_count, std::vector<std::size_t>& message_counts)
        : workers_(member_count), message_counts_(message_counts) {
      for (std::unique_ptr<Worker>& worker : workers_) worker = std::make_unique<Worker>(1);
    }

    std::vector<Message> exchange(std::vector<Message> messages) override {
      for (std::size_t i = 0; i < messages.size(); ++i) {
        if (messages[i].empty()) continue;
        ++message_counts_.at(i);
        messages[i] = workers_.at(i)->answer(messages[i]);
      }
      return messages;
    }

   private:
    std::vector<std::unique_ptr<Worker>> workers_;
    std::vector<std::size_t>& message_counts_;
  };

  std::vector<std::size_t> message_counts_;
};

}  // namespace lakelift
