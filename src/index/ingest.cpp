#include "index/ingest.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <new>
#include <system_error>
#include <unordered_set>
#include <utility>

#include <sys/resource.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "index/segment_writer.h"
#include "io/lake/fetch_queue.h"
#include "io/source.h"
#include "io/text_stream.h"
#include "io/typed_reader.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// The libraries used by the readers report failed system calls only in the message text.
bool is_environment_error(std::string_view message) {
  constexpr std::array kErrorNumbers{EACCES, EAGAIN, EINTR, EIO,      EMFILE, ENFILE,   ENOENT,
                                     ENOMEM, ENOSPC, EPERM, ENOTCONN, ESTALE, ETIMEDOUT};
  const auto has_text = [&](std::string_view text) { return message.find(text) < message.size(); };
  const auto has_error = [&](int code) { return has_text(std::generic_category().message(code)); };
  return has_text("Out of Memory") || std::ranges::any_of(kErrorNumbers, has_error);
}

// One attempt to ingest all tables of a file.
class IngestAttempt {
 public:
  IngestAttempt(PartSize part_size, SegmentWriter& writer)
      : part_size_(part_size), writer_(writer) {}

  // Throws only EncodingError and failures to write the index.
  void read_tables(TableSource source) {
    run_recording_errors("", [&] {
      for (const std::string& sheet : list_table_names(source)) {
        source.sheet = sheet;
        run_recording_errors(sheet, [&] { tables.push_back({sheet, "", read_table(source)}); });
      }
    });
  }

  std::vector<TableEntry> tables;
  bool is_reusable = true;

 private:
  TableLocation read_table(const TableSource& source) {
    TableInfo info = encode_table(source, part_size_, [&](const auto& part, const auto& partial) {
      run_write_step([&] { writer_.add_part(part, partial); });
    });
    TableLocation location;
    run_write_step([&] { location = writer_.end_table(std::move(info)); });
    return location;
  }

  // The writer is called from inside the reader, so its failures are recorded separately.
  void run_write_step(const std::function<void()>& step) {
    try {
      step();
    } catch (...) {
      write_failure_ = std::current_exception();
      throw;
    }
  }

  void run_recording_errors(const std::string& sheet, const std::function<void()>& step) {
    const auto record_error = [&](const char* message, bool is_permanent) {
      if (write_failure_) std::rethrow_exception(write_failure_);
      tables.push_back({.sheet = sheet, .error = message});
      is_reusable = is_reusable && is_permanent;
    };
    try {
      step();
    } catch (const EncodingError&) {
      if (write_failure_) std::rethrow_exception(write_failure_);
      throw;
    } catch (const InputError& error) {
      record_error(error.what(), !is_environment_error(error.what()));
    } catch (const std::bad_alloc&) {
      record_error("out of memory while reading it; try a lower --memory", false);
    } catch (const std::exception& error) {
      record_error(error.what(), false);
    }
  }

  PartSize part_size_;
  SegmentWriter& writer_;
  std::exception_ptr write_failure_;
};

// Returns a hash of the bytes and format of `source`, but not its path. Throws std::system_error.
std::uint64_t compute_content_hash(const TableSource& source) {
  return hash_combine(hash_contents(source.path), static_cast<std::uint64_t>(source.format));
}

// Reads each table of `source` into `writer`. An unreadable table gets an error entry; only
// failures to write the index are thrown. If the environment rather than the file may have caused
// an error, the outcome's `content_hash` is 0, so that it is never reused.
IngestOutcome ingest_file(TableSource source, std::uint64_t content_hash, PartSize part_size,
                          SegmentWriter& writer) {
  IngestOutcome outcome{.content_hash = content_hash};
  // Try without the requested encoding first, to learn whether the outcome depends on it.
  const std::string requested_encoding = std::exchange(source.encoding, "");
  while (true) {
    try {
      IngestAttempt attempt(part_size, writer);
      attempt.read_tables(source);
      outcome.tables = std::move(attempt.tables);
      if (!attempt.is_reusable) outcome.content_hash = 0;
      return outcome;
    } catch (const EncodingError& error) {
      outcome.needs_encoding = true;
      outcome.encoding = requested_encoding;
      outcome.tables = {{.error = error.what()}};
      if (std::exchange(source.encoding, requested_encoding) == requested_encoding) return outcome;
    }
  }
}

// Decides when to finish a segment that is not full.
class CheckpointTimer {
 public:
  bool is_due() const {
    const auto now = Clock::now();
    return now - last_ >= kMinCheckpointInterval &&
           now - last_ >= (now - start_) / kCheckpointIntervalDivisor;
  }
  void restart() { last_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
};

// Builds the FileEntry of each file. Thread-safe for different file indices.
class FileIngester {
 public:
  FileIngester(std::span<const LakeFile> files, const IndexSettings& settings)
      : files_(files), settings_(settings), entries_(files.size()) {}

  IngestResult take_result() && { return {std::move(entries_), read_file_count_, lake_changed_}; }

  // A local file and its content hash.
  struct HashedFile {
    LocalFile file;
    TableSource source;
    std::uint64_t content_hash;
  };

  // Returns nullopt if file `i` is unreadable. `fetch` behaves like LakeFiles::fetch().
  std::optional<HashedFile> fetch_and_hash(std::size_t i, const std::function<LocalFile()>& fetch) {
    const LakeFile& file = files_[i];
    entries_[i] = {file.path, file.size};
    try {
      LocalFile local = fetch();
      entries_[i].metadata_fingerprint = local.metadata_fingerprint;
      TableSource source{local.path, file.format, select_encoding(file.path, settings_.encodings)};
      if (!try_hash(i, source)) return std::nullopt;
      return HashedFile{std::move(local), std::move(source), entries_[i].outcome.content_hash};
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::no_such_file_or_directory) lake_changed_ = true;
      set_outcome(i, {.tables = {{.error = error.code().message()}}});
      return std::nullopt;
    }
  }

  // Returns true only for the first call with `content_key`.
  bool try_claim(std::uint64_t content_key) {
    const std::scoped_lock lock(mutex_);
    return claimed_.insert(content_key).second;
  }

  void ingest(std::size_t i, const HashedFile& hashed, PartSize part_size, SegmentWriter& writer) {
    set_outcome(i, ingest_file(hashed.source, hashed.content_hash, part_size, writer));
    ++read_file_count_;
    if (!hashed.file.is_copy() && !has_content_hash(hashed.source, hashed.content_hash)) {
      set_outcome(i, {.tables = {{.error = "it changed while it was being read"}}});
      lake_changed_ = true;
    }
    if (entries_[i].outcome.content_hash != 0) writer.add_file(entries_[i]);
  }

 private:
  bool try_hash(std::size_t i, const TableSource& source) {
    try {
      set_outcome(i, {.content_hash = compute_content_hash(source)});
    } catch (const InputError& error) {  // a partitioned directory that cannot be listed
      set_outcome(i, {.tables = {{.error = error.what()}}});
    }
    return entries_[i].outcome.content_hash != 0;
  }

  void set_outcome(std::size_t i, IngestOutcome outcome) {
    if (outcome.content_hash == 0) entries_[i].metadata_fingerprint = 0;  // forces a retry
    entries_[i].outcome = std::move(outcome);
  }

  // Checked after ingestion, because the tables will be reused for any file with `content_hash`.
  static bool has_content_hash(const TableSource& source, std::uint64_t content_hash) try {
    return compute_content_hash(source) == content_hash;
  } catch (const std::runtime_error&) {
    return false;
  }

  std::span<const LakeFile> files_;
  const IndexSettings& settings_;
  std::vector<FileEntry> entries_;
  std::mutex mutex_;
  std::unordered_set<std::uint64_t> claimed_;
  std::atomic<std::size_t> read_file_count_ = 0;
  std::atomic<bool> lake_changed_ = false;
};

// A budget is reserved up front, which counts against the process's limits even if it is not used.
std::size_t choose_default_budget() {
  std::size_t bytes =
      std::max(get_thread_count() * kDefaultBudgetBytesPerThread, kMinDefaultBudgetBytes);
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0)
      bytes = std::min<std::size_t>(bytes, limit.rlim_cur / kProcessLimitBudgetDivisor);
  }
  return std::max(bytes, kMinReaderBudgetBytes);
}

}  // namespace

IngestMemoryPlan IngestMemoryPlan::from_budget(std::optional<std::size_t> budget,
                                               std::size_t max_readers) {
  const std::size_t bytes = budget.value_or(choose_default_budget());
  const std::size_t reader_count = std::max<std::size_t>(
      std::min({get_thread_count(), max_readers, bytes / kMinReaderBudgetBytes}), 1);
  const std::size_t reader_bytes = bytes / reader_count;
  return {.reader_count = reader_count,
          .part_size = {std::min(reader_bytes / kPartBudgetDivisor, kMaxIngestPartBytes)},
          .max_posting_bytes = reader_bytes / kPostingBudgetDivisor};
}

std::uint64_t estimate_ingest_cost(const LakeFile& file) { return file.size + kFileOpenCostBytes; }

std::uint64_t estimate_ingest_cost(std::span<const LakeFile> files) {
  std::uint64_t cost = 0;
  for (const LakeFile& file : files) cost += estimate_ingest_cost(file);
  return cost;
}

IngestResult ingest_files(const IngestRequest& request, const IndexSettings& settings,
                          Monitor& monitor) {
  const std::size_t file_count = request.files.size();
  const std::uint64_t max_readers = estimate_ingest_cost(request.files) / kMinCostBytesPerReader;
  const auto plan =
      IngestMemoryPlan::from_budget(settings.memory_budget, std::min(file_count, max_readers));
  FileIngester ingester(request.files, settings);
  const auto is_new = [&](std::uint64_t size, const FileIngester::HashedFile& file) {
    const std::uint64_t key = compute_content_key(file.content_hash, file.source.encoding);
    return !std::ranges::binary_search(request.indexed, IndexedContent{size, file.content_hash}) &&
           !std::ranges::binary_search(request.indexed, IndexedContent{size, key}) &&
           ingester.try_claim(key);
  };

  FetchQueue queue(*settings.lake, request.files);
  std::atomic<std::size_t> next_index = 0;
  std::atomic<std::size_t> done_count = 0;
  const auto run_reader = [&] {
    try {
      SegmentWriter writer(*settings.store, plan.max_posting_bytes);
      CheckpointTimer timer;
      for (std::size_t i = next_index++; i < file_count; i = next_index++, ++done_count) {
        const auto hashed = ingester.fetch_and_hash(i, [&] { return queue.take(i); });
        if (!hashed) continue;
        if (!request.ingest_duplicates && !is_new(request.files[i].size, *hashed)) continue;
        monitor.progress("Indexing", done_count, file_count);
        ingester.ingest(i, *hashed, plan.part_size, writer);
        if (!writer.is_full() && !timer.is_due()) continue;
        writer.finish();
        timer.restart();
      }
      writer.finish();
    } catch (...) {
      next_index = file_count;  // stops the other readers
      throw;
    }
  };
  // With a TaskGroup, a reader that runs out of files helps encode the others' columns.
  TaskGroup readers;
  for (std::size_t r = 0; r < plan.reader_count; ++r) readers.run(run_reader);
  readers.wait();
  return std::move(ingester).take_result();
}

IngestResult hash_files(std::span<const LakeFile> files, const IndexSettings& settings) {
  FileIngester ingester(files, settings);
  parallel_for(files.size(), [&](std::size_t i) {
    ingester.fetch_and_hash(i, [&] { return settings.lake->fetch(files[i]); });
  });
  return std::move(ingester).take_result();
}

}  // namespace lakelift
