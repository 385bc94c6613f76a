#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"

// File I/O through POSIX system calls. Failures throw std::system_error.

namespace lakelift {

struct FileStatus {
  std::uint64_t size = 0;
  std::chrono::nanoseconds modification_time{};  // mtime, since the Unix epoch
  std::chrono::nanoseconds change_time{};        // ctime: contents, name or permissions
};

// An open file descriptor. Its const methods are thread-safe.
class File {
 public:
  static File open_for_reading(const std::filesystem::path& path);
  static File open_for_updating(const std::filesystem::path& path);
  // Opens `path` for reading and writing, and creates it if it does not exist.
  static File open_or_create(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  FileStatus get_status() const;
  std::uint64_t size() const { return get_status().size; }

  // Fill `buffer`, or read up to the end of the file, and return the number of bytes read.
  std::size_t read(std::span<char> buffer);
  std::size_t read_at(std::uint64_t offset, std::span<std::byte> buffer) const;
  // Returns `count` bytes, or fewer if the end of the file is reached.
  std::string read_at(std::uint64_t offset, std::size_t count) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  // Truncates or extends the file to `offset`, then writes `bytes` there.
  void replace_tail(std::uint64_t offset, std::string_view bytes);

  // Acquire an exclusive flock(), which is held until this File is closed or the process exits.
  bool try_lock();
  void lock();

  int descriptor() const { return descriptor_; }

 private:
  friend class MappedFile;
  friend class AtomicFileWriter;
  File(const std::filesystem::path& path, int flags);

  std::filesystem::path path_;
  int descriptor_;
};

// A read-only memory mapping of the first `size` bytes of a file. It stays valid if the file is
// closed, removed or replaced, but not if it is truncated.
class MappedFile {
 public:
  MappedFile(const File& file, std::size_t size);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  ByteView bytes() const { return bytes_; }

 private:
  ByteView bytes_;
};

// Writes a file atomically. Data goes to a hidden temporary file with the directory and extension
// of `destination`. commit() renames it; the destructor removes it if it was not committed.
class AtomicFileWriter {
 public:
  explicit AtomicFileWriter(std::filesystem::path destination);
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;
  ~AtomicFileWriter();

  // The temporary file's path, for libraries that write the file themselves.
  const std::filesystem::path& temporary_path() const { return file_.path_; }
  const std::filesystem::path& destination() const { return destination_; }
  std::uint64_t size() const { return size_; }

  void write(ByteView bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  // Writes out the buffer, so that all data can be read from temporary_path().
  void flush();
  void commit();

 private:
  std::filesystem::path destination_;
  File file_;
  Bytes buffer_;
  std::uint64_t size_ = 0;
  bool committed_ = false;
};

// A new temporary directory that only its owner can read. The destructor removes it recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

  // Removes the temporary directories left by this user's killed processes.
  static void remove_abandoned();

 private:
  std::filesystem::path path_;
  File lock_;  // locked while the directory is in use
};

// Returns whether `path` is `directory` or is under it, following symlinks. Neither need exist.
bool is_within_directory(const std::filesystem::path& path, const std::filesystem::path& directory);

// Returns a random 64-bit id for file names, unique across processes with high probability.
std::uint64_t generate_unique_id();

// Asks the kernel to load the start of `path` into the page cache. Never blocks or throws.
void prefetch_file(const std::filesystem::path& path);

}  // namespace lakelift
