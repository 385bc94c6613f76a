#include "base/process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lakelift {
namespace {

constexpr std::size_t kMaxCapturedBytes = 16 << 10;
constexpr int kPollMilliseconds = 20;

[[noreturn]] void throw_spawn_error(int error) {
  throw std::system_error(error, std::generic_category(), "cannot run a command");
}

// A close-on-exec pipe: a child process inherits an end only if it is passed explicitly.
class Pipe {
 public:
  Pipe() {
    if (pipe2(descriptors_.data(), O_CLOEXEC) != 0) throw_spawn_error(errno);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(descriptors_[0]);
    close_write_end();
  }

  int read_end() const { return descriptors_[0]; }
  int write_end() const { return descriptors_[1]; }
  void close_write_end() {
    if (descriptors_[1] >= 0) close(std::exchange(descriptors_[1], -1));
  }

 private:
  std::array<int, 2> descriptors_{};
};

// `stdio` has the descriptors for stdin, stdout and stderr; -1 means /dev/null. A `group` of 0
// creates a new process group.
pid_t spawn_process(std::vector<std::string> arguments, std::array<int, 3> stdio, pid_t group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    if (stdio[stream] >= 0)
      posix_spawn_file_actions_adddup2(&actions, stdio[stream], stream);
    else
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  sigset_t signals;
  sigfillset(&signals);  // reset the signals that this process ignores
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> argv(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw_spawn_error(error);
  return child;
}

// A process group whose leader is a watchdog: it kills the group when a pipe from this process
// closes. This covers terminations in which no destructor runs.
class ProcessGroup {
 public:
  ProcessGroup()
      : id_(spawn_process({"/bin/sh", "-c", "read _; kill -KILL 0"},
                          {watchdog_pipe_.read_end(), -1, -1}, 0)) {}
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup() {
    kill(-id_, SIGKILL);
    while (waitpid(-id_, nullptr, 0) > 0 || errno == EINTR) continue;
  }

  pid_t id() const { return id_; }

 private:
  Pipe watchdog_pipe_;
  pid_t id_;
};

// Captures the last kMaxCapturedBytes of a child's stdout and stderr.
class ProcessOutputReader {
 public:
  ProcessOutputReader(const Pipe& output, const Pipe& errors, ProcessResult& result)
      : streams_{{{output.read_end(), POLLIN, 0}, {errors.read_end(), POLLIN, 0}}},
        texts_{&result.stdout_text, &result.stderr_text} {}

  bool is_open() const { return streams_[0].fd >= 0 || streams_[1].fd >= 0; }

  // Reads any pending output, waiting at most `timeout_ms` for some to arrive.
  void read_available(int timeout_ms) {
    if (poll(streams_.data(), streams_.size(), timeout_ms) <= 0) return;
    for (std::size_t k = 0; k < streams_.size(); ++k) {
      if (streams_[k].revents == 0) continue;
      const ssize_t count = read(streams_[k].fd, buffer_.data(), buffer_.size());
      if (count == 0 || (count < 0 && errno != EINTR)) streams_[k].fd = -1;
      if (count <= 0) continue;
      std::string& text = texts_[k]->append(buffer_.data(), count);
      if (text.size() > kMaxCapturedBytes) text.erase(0, text.size() - kMaxCapturedBytes);
    }
  }

 private:
  std::array<pollfd, 2> streams_;
  std::array<std::string*, 2> texts_;
  std::vector<char> buffer_ = std::vector<char>(1 << 20);  // the maximum pipe capacity
};

}  // namespace

ProcessResult run_process(std::vector<std::string> argv, const std::function<bool()>& should_stop) {
  const ProcessGroup group;
  Pipe output;
  Pipe errors;
  const pid_t child =
      spawn_process(std::move(argv), {-1, output.write_end(), errors.write_end()}, group.id());
  output.close_write_end();
  errors.close_write_end();

  // Wait for the child's exit, not for EOF: a background descendant may keep the pipes open.
  ProcessResult result;
  ProcessOutputReader reader(output, errors, result);
  int status = 0;
  for (pid_t exited = 0; exited != child; exited = waitpid(child, &status, WNOHANG)) {
    if (exited < 0) throw_spawn_error(errno);
    result.was_stopped = should_stop();
    if (result.was_stopped) break;
    reader.read_available(reader.is_open() ? kPollMilliseconds : 1);
  }
  reader.read_available(0);
  result.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return result;
}

}  // namespace lakelift
