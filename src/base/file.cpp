#include "base/file.h"

#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lakelift {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kWriteBufferBytes = std::size_t{256} << 10;
constexpr std::string_view kTempDirectoryPrefix = "lakelift-scratch-";
// A directory younger than this may not have been locked by its creator yet.
constexpr std::chrono::minutes kLockGracePeriod{1};

// Runs `call`, retrying on EINTR. Throws "cannot `action` `path`" if it returns a negative value.
template <typename Call>
auto run_syscall(std::string_view action, const fs::path& path, Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    const int error_number = errno;
    if (error_number == EINTR) continue;
    throw std::system_error(error_number, std::generic_category(),
                            fmt::format("cannot {} {}", action, path.string()));
  }
}

// Calls `read_from(total)` until `size` bytes have been read or it returns 0.
template <typename Read>
std::size_t read_fully(const fs::path& path, std::size_t size, Read read_from) {
  std::size_t total = 0;
  while (total < size) {
    const auto count = run_syscall("read", path, [&] { return read_from(total); });
    if (count == 0) break;
    total += count;
  }
  return total;
}

void write_fully(int descriptor, const fs::path& path, ByteView bytes) {
  const auto write_some = [&] { return ::write(descriptor, bytes.data(), bytes.size()); };
  while (!bytes.empty()) bytes = bytes.subspan(run_syscall("write", path, write_some));
}

std::chrono::nanoseconds to_nanoseconds(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

fs::path make_temporary_path(const fs::path& destination) {
  const std::string extension = destination.extension();
  return destination.parent_path() /
         fmt::format(".lakelift-pending-{:016x}{}", generate_unique_id(), extension);
}

fs::path create_temp_directory() {
  const fs::path parent = fs::absolute(fs::temp_directory_path());
  std::string name = parent / (std::string(kTempDirectoryPrefix) + "XXXXXX");
  if (!mkdtemp(name.data())) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot create a directory in " + parent.string());
  }
  return name;
}

// On file systems without flock(), try_lock() throws, so no directory is considered abandoned.
bool is_abandoned(const fs::path& directory) try {
  using Clock = std::chrono::system_clock;
  struct stat status{};
  return ::lstat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() &&
         status.st_mtime < Clock::to_time_t(Clock::now() - kLockGracePeriod) &&
         File::open_for_reading(directory).try_lock();
} catch (const std::system_error&) {
  return false;
}

}  // namespace

File::File(const fs::path& path, int flags)
    : path_(path), descriptor_(run_syscall("open", path, [&] {
        return ::open(path.c_str(), flags | O_CLOEXEC, 0666);
      })) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open_for_reading(const fs::path& path) { return {path, O_RDONLY}; }
File File::open_for_updating(const fs::path& path) { return {path, O_RDWR}; }
File File::open_or_create(const fs::path& path) { return {path, O_RDWR | O_CREAT}; }

FileStatus File::get_status() const {
  struct stat status{};
  run_syscall("examine", path_, [&] { return ::fstat(descriptor_, &status); });
  return {static_cast<std::uint64_t>(status.st_size), to_nanoseconds(status.st_mtim),
          to_nanoseconds(status.st_ctim)};
}

std::size_t File::read(std::span<char> buffer) {
  return read_fully(path_, buffer.size(), [&](std::size_t total) {
    return ::read(descriptor_, &buffer[total], buffer.size() - total);
  });
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> buffer) const {
  return read_fully(path_, buffer.size(), [&](std::size_t total) {
    return ::pread(descriptor_, &buffer[total], buffer.size() - total, offset + total);
  });
}

std::string File::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(read_at(offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  for (std::size_t total = 0; total < bytes.size();) {
    total += run_syscall("write", path_, [&] {
      return ::pwrite(descriptor_, &bytes[total], bytes.size() - total, offset + total);
    });
  }
}

void File::replace_tail(std::uint64_t offset, std::string_view bytes) {
  run_syscall("write", path_, [&] { return ::ftruncate(descriptor_, offset); });
  write_at(offset, bytes);
}

bool File::try_lock() {
  return run_syscall("lock", path_, [&] {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return 1;
    return errno == EWOULDBLOCK ? 0 : -1;
  });
}

void File::lock() {
  run_syscall("lock", path_, [&] { return ::flock(descriptor_, LOCK_EX); });
}

MappedFile::MappedFile(const File& file, std::size_t size) {
  if (size == 0) return;
  run_syscall("map", file.path_, [&] {
    const void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor_, 0);
    if (start == MAP_FAILED) return -1;
    bytes_ = {static_cast<const std::byte*>(start), size};
    return 0;
  });
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

AtomicFileWriter::AtomicFileWriter(fs::path destination)
    : destination_(std::move(destination)),
      file_(make_temporary_path(destination_), O_WRONLY | O_CREAT | O_EXCL) {
  // Preserve the permissions of the file being replaced.
  struct stat info{};
  if (::stat(destination_.c_str(), &info) == 0) ::fchmod(file_.descriptor_, info.st_mode & 0777);
}

AtomicFileWriter::~AtomicFileWriter() {
  if (!committed_) ::unlink(file_.path_.c_str());
}

void AtomicFileWriter::write(ByteView bytes) {
  size_ += bytes.size();
  if (buffer_.size() + bytes.size() > kWriteBufferBytes) flush();
  if (bytes.size() < kWriteBufferBytes / 2) {
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    return;
  }
  flush();
  write_fully(file_.descriptor_, destination_, bytes);
}

void AtomicFileWriter::flush() {
  write_fully(file_.descriptor_, destination_, buffer_);
  buffer_.clear();
}

void AtomicFileWriter::commit() {
  flush();
  run_syscall("write", destination_,
              [&] { return ::rename(file_.path_.c_str(), destination_.c_str()); });
  committed_ = true;
}

TemporaryDirectory::TemporaryDirectory()
    : path_(create_temp_directory()), lock_(File::open_for_reading(path_)) {
  ::flock(lock_.descriptor(), LOCK_EX | LOCK_NB);  // may fail; see is_abandoned()
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TemporaryDirectory::remove_abandoned() {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(fs::temp_directory_path(ignored), ignored)) {
    if (path.filename().native().starts_with(kTempDirectoryPrefix) && is_abandoned(path))
      fs::remove_all(path, ignored);
  }
}

bool is_within_directory(const fs::path& path, const fs::path& directory) {
  std::error_code ignored;
  const fs::path relative = fs::relative(fs::absolute(path), fs::absolute(directory), ignored);
  return !relative.empty() && *relative.begin() != "..";
}

std::uint64_t generate_unique_id() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

void prefetch_file(const fs::path& path) {
  constexpr off_t kPrefetchBytes = 128 << 10;  // kernel readahead covers the rest
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  ::posix_fadvise(descriptor, 0, kPrefetchBytes, POSIX_FADV_WILLNEED);
  ::close(descriptor);
}

}  // namespace lakelift
