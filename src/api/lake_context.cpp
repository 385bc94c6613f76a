#include "api/lake_context.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/monitors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "index/ingest.h"
#include "io/source.h"
#include "io/text_stream.h"
#include "lakelift/error.h"
#include "storage/file_cache.h"
#include "storage/url.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

// Another process may refresh the index before the workers have opened it.
constexpr int kMaxIndexAttempts = 3;

bool matches_any_file(const std::string& glob, const Index& index) {
  for (std::size_t table = 0; table < index.table_count(); ++table)
    if (matches_any_glob(index.table_name(table), {&glob, 1})) return true;
  return std::ranges::any_of(index.skipped_tables(), [&](const auto& file) {
    return matches_any_glob(file.name, {&glob, 1});
  });
}

bool is_inside_lake(const IndexStore& store, const LakeFiles& lake) {
  if (!lake.is_remote()) return is_within_directory(store.directory(), lake.location());
  return store.is_remote() &&
         S3Url::parse(store.location()).is_within(S3Url::parse(lake.location()));
}

std::optional<CatalogFile> read_catalog_file(const LakeOptions& options) {
  if (options.catalog_json.empty())
    return options.catalog.empty() ? std::nullopt
                                   : std::optional(CatalogFile::load(options.catalog));
  if (!options.catalog.empty()) throw InputError("catalog and catalog_json cannot both be set");
  return CatalogFile::from_json(options.catalog_json, "the catalog corrections");
}

}  // namespace

Lake::Lake(const fs::path& directory, const LakeOptions& options, Monitor* monitor) {
  std::optional<CatalogFile> catalog_file = check_options(options);
  const std::shared_ptr<const LakeFiles> files = open_lake(directory);
  const fs::path index =
      options.index.empty() ? get_cache_directory(files->get_canonical_id()) : options.index;
  context_ = std::make_shared<const Context>(
      Context{.settings = {files, open_index_store(index), options.encodings, options.memory},
              .exclude = options.exclude,
              .threads = options.threads,
              .monitor = get_monitor_or_default(monitor),
              .cluster = options.cluster,
              .catalog_file = std::move(catalog_file),
              .catalog_path = options.catalog});
}

void Lake::Context::with_index(const std::function<void(const Index&)>& job) const {
  refresh_and_run([&](const Index& index) {
    make_catalog_settings(index, nullptr);  // throws if the corrections do not fit
    job(index);
  });
}

void Lake::Context::refresh_and_run(const std::function<void(const Index&)>& job) const {
  if (settings.store->directory().empty()) {
    throw InputError("there is no cache directory for the index, since HOME is not set",
                     {"try: --index DIR"});
  }
  if (is_inside_lake(*settings.store, *settings.lake)) {
    const fs::path& index =
        settings.lake->is_remote() ? settings.store->location() : settings.store->directory();
    throw InputError(fmt::format("the index {} would be inside the lake, which is never written to",
                                 index.string()),
                     {"try: --index with a directory outside it"});
  }
  const IndexSettings read_settings = cluster ? with_cluster_reader(*cluster, settings) : settings;
  run_with_threads(threads, [&] { Index::refresh_and_run(read_settings, monitor, job); });
}

void Lake::Context::with_sharded_index(const std::function<void(const ShardedIndex&)>& job) const {
  const auto on_index = [&](const Index& index) {
    check_usable(index);
    const auto shards = cluster ? ShardedIndex(index, settings, *cluster) : ShardedIndex(index);
    job(shards);
    shards.check_unmodified();
  };
  for (int attempt = 1;; ++attempt) {
    try {
      refresh_and_run(on_index);
      return;
    } catch (const IndexMismatchError&) {
      if (attempt == kMaxIndexAttempts) throw make_unshared_index_error(settings);
    }
  }
}

void Lake::Context::check_usable(const Index& index) const {
  std::vector<const Index::SkippedTable*> unread;
  for (const Index::SkippedTable& skipped : index.skipped_tables()) {
    if (detect_file_format(skipped.name.path) && !matches_any_glob(skipped.name, exclude))
      unread.push_back(&skipped);
  }
  // List first the files that only need --encoding, since those are the easiest to fix.
  std::ranges::stable_partition(unread, &Index::SkippedTable::needs_encoding);
  const std::string example =
      unread.empty() ? "" : fmt::format("{}: {}", unread[0]->name.label(), unread[0]->reason);
  if (index.table_count() == 0) {
    throw InputError(fmt::format("the lake {} has no tables that can be read",
                                 settings.lake->location().string()),
                     {example, fmt::format("try: a directory of {} files", describe_formats())});
  }
  for (const std::string& glob : exclude) {
    if (matches_any_file(glob, index)) continue;
    monitor.notice(fmt::format(
        "--exclude \"{}\" matches nothing; it is for whole paths in the lake, such as {}", glob,
        index.table_name(0).label()));
  }
  if (unread.size() == 1) monitor.notice("skipped " + example);
  if (unread.size() > 1) {
    monitor.notice(fmt::format("skipped {} of the lake, which `lakelift index` lists; one is {}",
                               format_count(unread.size(), "file"), example));
  }
}

CatalogSettings Lake::Context::make_catalog_settings(const Index& index,
                                                     const InputTable* input) const {
  if (!catalog_file) return {.exclude = exclude};
  const Catalog uncorrected(index, {.exclude = exclude});
  return {.corrections = resolve_corrections(*catalog_file, uncorrected, input),
          .exclude = exclude};
}

TableFilter Lake::Context::make_table_filter(const Table& table) const {
  const TableSource& source = table.data().source;
  return [this, &source, file = source.path.filename().string()](const TableName& name) {
    if (matches_any_glob(name, exclude)) return false;
    if (source.path.empty()) return true;
    // The index does not name the only sheet of a workbook, though the user may.
    const bool is_other_sheet = !name.sheet.empty() && name.sheet != source.sheet;
    if (!name.path.ends_with(file) || is_other_sheet) return true;
    std::error_code ignored;
    return settings.lake->is_remote() ||
           !fs::equivalent(settings.lake->location() / name.path, source.path, ignored);
  };
}

std::optional<CatalogFile> check_options(const LakeOptions& options) {
  for (const EncodingRule& rule : options.encodings) check_encoding_name(rule.encoding);
  if (options.threads < 0) throw InputError("--threads cannot be negative");
  if (options.memory && *options.memory < kMinReaderBudgetBytes)
    throw InputError(fmt::format("--memory must be at least {}MB", kMinReaderBudgetBytes >> 20));
  return read_catalog_file(options);
}

Monitor& get_monitor_or_default(Monitor* monitor) {
  return monitor ? *monitor : get_null_monitor();
}

}  // namespace lakelift
