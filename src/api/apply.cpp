#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/lake_context.h"
#include "base/cache.h"
#include "base/parallel.h"
#include "execution/augment.h"
#include "execution/drift.h"
#include "execution/table_views.h"
#include "index/ingest.h"
#include "io/typed_reader.h"
#include "lakelift/error.h"
#include "sql/export.h"

namespace lakelift {
namespace {

InputError make_table_error(const TableName& name, std::string_view cause,
                            const std::string& remedy) {
  return InputError(fmt::format("the recipe needs {}, {}", name.label(), cause),
                    {"try: " + remedy});
}

std::size_t count_recipe_tables(const Recipe& recipe) {
  std::set<TableName> names;
  for (const auto& [id, view] : list_table_views(list_plans(recipe.data().columns)))
    names.insert(id.table);
  return names.size();
}

// Fetches each lake file that a recipe refers to once. Keeps the files, and the tables that were
// loaded from them, for this object's lifetime.
class RecipeFileCache {
 public:
  RecipeFileCache(const Lake::Context& lake, const Recipe& recipe)
      : lake_(lake),
        part_size_(
            IngestMemoryPlan::from_budget(lake.settings.memory_budget, recipe.data().columns.size())
                .part_size),
        table_count_(count_recipe_tables(recipe)) {}

  TableOpener make_opener() {
    return [this](const TableName& name, const ColumnFilter& projection) {
      report_progress();
      const std::shared_ptr<const TypedTable> table = load(name, projection);
      const std::scoped_lock lock(mutex_);
      return tables_[name] = table;
    };
  }

  // Returns a table that the opener has loaded.
  std::shared_ptr<const TypedTable> get_loaded_table(const TableName& name) {
    const std::scoped_lock lock(mutex_);
    return tables_.at(name);
  }

  sql::LakeSource get_sql_source(const TableName& name) {
    const std::filesystem::path& lake = lake_.settings.lake->location();
    const LocalFile& file = get_file(name);
    if (file.is_copy())
      return {lake, file.temp_directory->path(), name, get_source(name), part_size_};
    return {absolute(lake), absolute(lake), name, get_source(name), part_size_};
  }

 private:
  static InputError make_read_error(const TableName& name, std::string_view cause) {
    return make_table_error(name, fmt::format("which cannot be read: {}", cause),
                            "repairing that file, or running discover again");
  }

  void report_progress() {
    std::unique_lock lock(mutex_);
    const std::size_t loaded_count = tables_.size();
    lock.unlock();
    lake_.monitor.progress("Reading", loaded_count, table_count_);
  }

  std::unique_ptr<TypedTable> load(const TableName& name, const ColumnFilter& projection) {
    const TableSource source = get_source(name);
    try {
      return load_table(source, part_size_, projection);
    } catch (const InputError& error) {
      throw make_read_error(name, error.what());
    }
  }

  LocalFile fetch_file(const TableName& name) const try {
    const LakeFiles& lake = *lake_.settings.lake;
    if (std::optional<LocalFile> file = lake.find(name.path)) {
      // Reading a FIFO or a device could block forever.
      if (std::filesystem::is_other(file->path))
        throw make_read_error(name, "it is not a regular file or a directory");
      return std::move(*file);
    }
    throw make_table_error(
        name, "which is not in " + lake.location().string(),
        "--lake with the directory that it was discovered in, or running discover again");
  } catch (const std::system_error& error) {
    throw make_read_error(name, error.code().message());
  }

  const LocalFile& get_file(const TableName& name) {
    if (matches_any_glob(name, lake_.exclude))
      throw make_table_error(name, "which --exclude leaves out", "dropping that flag");
    return file_cache_.get(name.path, [&] { return fetch_file(name); });
  }

  TableSource get_source(const TableName& name) {
    TableSource source = resolve_table_source(get_file(name).path);
    source.sheet = name.sheet;
    source.encoding = select_encoding(name.path, lake_.settings.encodings);
    if (source.encoding.empty()) source.encoding = name.encoding;
    return source;
  }

  const Lake::Context& lake_;
  PartSize part_size_;
  ConcurrentCache<std::string, LocalFile> file_cache_;
  std::size_t table_count_;
  std::mutex mutex_;  // guards `tables_`
  std::map<TableName, std::shared_ptr<const TypedTable>> tables_;
};

// Compares the tables of `recipe`, which `files` must have loaded, with their profiles.
std::vector<std::string> find_recipe_drift(const Recipe& recipe, RecipeFileCache& files) {
  return find_drift(list_plans(recipe.data().columns), recipe.data().tables,
                    [&](const TableName& name) { return files.get_loaded_table(name); });
}

// Throws InputError if there are any `changes`.
void reject_drift(std::span<const std::string> changes, const std::string& remedy) {
  if (!changes.empty()) throw InputError(fmt::to_string(fmt::join(changes, "\n  ")), {remedy});
}

}  // namespace

ApplyResult Lake::apply(const Recipe& recipe, const Table& table,
                        const ApplyOptions& options) const {
  const std::vector<RecipeColumn>& columns = recipe.data().columns;
  ApplyResult result{.table = table};
  run_with_threads(context_->threads, [&] {
    RecipeFileCache files(*context_, recipe);
    const TableOpener open = files.make_opener();
    const AugmentedTable augmented =
        augment_table(table, ProbeSideCache(*table.data().input), columns, open, context_->monitor);
    const std::vector<std::string> changes = find_recipe_drift(recipe, files);
    if (options.on_drift == OnDrift::error)
      reject_drift(changes, "try: running discover again, or --on-drift warn");
    for (const std::string& change : changes) context_->monitor.notice(change);
    result.table = augmented.table;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const ColumnSource& source = augmented.sources[i];
      result.columns.push_back({source, columns[i].match_rate});
      if (source.name == columns[i].name) continue;
      context_->monitor.notice(
          fmt::format(R"(the table has a column "{}", so the recipe's is added as "{}")",
                      columns[i].name, source.name));
    }
  });
  return result;
}

std::string Lake::to_sql(const Recipe& recipe, std::string_view table) const {
  const std::vector<RecipeColumn>& columns = recipe.data().columns;
  std::string script;
  run_with_threads(context_->threads, [&] {
    RecipeFileCache files(*context_, recipe);
    const auto locate = [&](const TableName& name) { return files.get_sql_source(name); };
    script = sql::export_recipe(columns, table, locate, files.make_opener());
    reject_drift(find_recipe_drift(recipe, files), "try: running discover again");
  });
  return script;
}

}  // namespace lakelift
