// Writes output files, and rejects any path that would overwrite an input.

#include <algorithm>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/lake_context.h"
#include "base/file.h"
#include "base/parallel.h"
#include "io/table_format.h"
#include "lakelift/error.h"
#include "storage/url.h"

namespace lakelift {
namespace fs = std::filesystem;
namespace {

// Outputs are written to the resolved path, so that a symlink is not replaced by a regular file.
fs::path resolve_symlinks(const fs::path& file) { return fs::weakly_canonical(fs::absolute(file)); }

// Returns the symlink targets under `directory`, even dangling. Like the index, skips dot files.
std::vector<fs::path> list_symlink_targets(const fs::path& directory) {
  std::vector<fs::path> targets;
  std::error_code ignored;
  fs::recursive_directory_iterator entry(directory, fs::directory_options::skip_permission_denied,
                                         ignored);
  for (; entry != fs::end(entry); entry.increment(ignored)) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink(ignored)) {
      targets.push_back(path.parent_path() / fs::read_symlink(path, ignored));
    }
  }
  return targets;
}

// Returns whether `file` is reachable through a symlink in `lake`, which may point outside it.
bool is_symlinked_from(const fs::path& lake, const fs::path& file) {
  std::vector<fs::path> directories{lake};
  for (std::size_t i = 0; i < directories.size(); ++i) {
    for (const fs::path& target : list_symlink_targets(directories[i])) {
      if (is_within_directory(file, target)) return true;
      const auto contains_target = [&](const fs::path& directory) {
        return is_within_directory(target, directory);
      };
      std::error_code ignored;
      if (fs::is_directory(target, ignored) && std::ranges::none_of(directories, contains_target))
        directories.push_back(target);
    }
  }
  return false;
}

void check_destination(const fs::path& file, const LakeFiles& lake,
                       std::span<const fs::path> inputs) {
  check_is_local(file, "an output");
  const auto make_error = [&](std::string_view cause, std::string_view remedy) {
    return InputError(fmt::format("cannot write {}: {}", file.string(), cause),
                      {fmt::format("try: {}", remedy)});
  };
  for (const fs::path& input : inputs) {
    if (input.empty()) continue;  // held in memory, or not given
    std::error_code ignored;
    if (fs::equivalent(file, input, ignored) || is_within_directory(file, input))
      throw make_error("that would replace an input", "another name");
  }
  if (!lake.is_remote() && is_within_directory(file, lake.location())) {
    throw make_error("it is inside the lake, which is never written to",
                     "a path outside " + lake.location().string());
  }
  if (!lake.is_remote() && is_symlinked_from(lake.location(), file))
    throw make_error("a link makes it part of the lake, which is never written to", "another path");
  try {
    if (fs::exists(file) && !fs::is_regular_file(file))
      throw make_error("it is not a plain file", "the name of a file");
    const AtomicFileWriter probe(resolve_symlinks(file));
  } catch (const std::system_error& error) {
    throw make_error(error.code().message(), "a directory that exists and that you can write to");
  }
}

}  // namespace

void Lake::check_outputs(const fs::path& table_file, const fs::path& recipe_file,
                         std::span<const fs::path> inputs, const fs::path& report_file) const {
  std::vector<fs::path> all_inputs(inputs.begin(), inputs.end());
  all_inputs.push_back(context_->catalog_path);
  std::map<fs::path, const char*> contents;
  for (const auto& [file, content] :
       {std::pair(table_file, "table"), std::pair(recipe_file, "recipe"),
        std::pair(report_file, "report")}) {
    if (file.empty()) continue;
    check_destination(file, *context_->settings.lake, all_inputs);
    if (const auto [first, is_new] = contents.emplace(resolve_symlinks(file), content); !is_new) {
      throw InputError(fmt::format("cannot write both the {} and the {} to {}", first->second,
                                   content, file.string()),
                       {"try: a name for each"});
    }
  }
  if (!table_file.empty()) get_output_format(table_file);  // throws if there is none
}

void Lake::write(const Table& table, const fs::path& file) const {
  const Table::Data& data = table.data();
  check_outputs(file, {}, std::span(&data.source.path, 1));
  AtomicFileWriter writer(resolve_symlinks(file));
  run_with_threads(context_->threads, [&] {
    get_output_format(file).write(writer,
                                  {file, data.source, *data.input, data.added, context_->monitor});
  });
  writer.commit();
}

void Lake::write(const Recipe& recipe, const fs::path& file) const {
  write_text(recipe.to_json(), file);
}

void Lake::write_text(std::string_view text, const fs::path& file) const {
  check_outputs({}, file, {});
  AtomicFileWriter writer(resolve_symlinks(file));
  writer.write(text);
  writer.commit();
}

}  // namespace lakelift
