#include "connectors/iceberg/table/contents.hpp"

#include <algorithm>
#include <unordered_map>

#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

Result<Files> live_files(const Head& head, const std::vector<Manifest>& manifests, bool deletes) {
  Files all;
  for (const Manifest& manifest : manifests) {
    const Result<Files> files = manifest.of_deletes == deletes ? head.files_in(manifest) : Files();
    if (!files) {
      return fail(files.error());
    }
    all.insert(all.end(), files->begin(), files->end());
  }
  return all;
}

bool is_by_equality(const FileRef& file) {
  return file->content == Content::equality_deletes;
}

bool applies(const File& deletes, const File& data) {
  const bool same_partition =
      deletes.spec_id == data.spec_id && deletes.partition == data.partition;
  return deletes.content == Content::equality_deletes
             ? data.sequence < deletes.sequence && (same_partition || deletes.partition.empty())
             : data.sequence <= deletes.sequence && same_partition;
}

}  // namespace

Files Part::own_deletes() const {
  Files own;
  std::ranges::copy_if(deletes, std::back_inserter(own),
                       [](const FileRef& it) { return !it->referenced.empty(); });
  return own;
}

std::int64_t Part::deleted_rows() const {
  std::int64_t rows = 0;
  for (const FileRef& file : deletes) {
    rows += file->rows;
  }
  return std::min(rows, data->rows);
}

Result<Contents> contents_of(const Head& head) {
  const auto manifests = head.manifests();
  const Result<Files> data =
      manifests ? live_files(head, *manifests, false) : fail(manifests.error());
  const Result<Files> deletes = data ? live_files(head, *manifests, true) : data;
  if (!deletes) {
    return fail(deletes.error());
  }
  Contents contents;
  contents.parts.reserve(data->size());
  std::unordered_map<std::string_view, Part*> by_path;
  for (const FileRef& file : *data) {
    by_path[file->path] = &contents.parts.emplace_back(file);
  }
  for (const FileRef& file : *deletes) {
    std::span<Part> candidates = contents.parts;
    if (!file->referenced.empty()) {
      const auto named = by_path.find(file->referenced);
      candidates = named == by_path.end() ? std::span<Part>() : std::span(named->second, 1);
    }
    bool dangles = true;
    for (Part& part : candidates) {
      if (applies(*file, *part.data)) {
        part.deletes.push_back(file);
        dangles = false;
      }
    }
    if (dangles) {
      contents.dangling_deletes.push_back(file);
    } else if (is_by_equality(file)) {
      return fail(table_error(head.name(), "has equality deletes, which another program wrote",
                              {"Stop that program, and rewrite the table's data files with an "
                               "engine that reads them, such as Spark's `rewrite_data_files`."}));
    }
  }
  return contents;
}

Result<> refuse_equality_deletes(const Head& head) {
  const auto manifests = head.manifests();
  const Result<Files> deletes =
      manifests ? live_files(head, *manifests, true) : fail(manifests.error());
  if (!deletes) {
    return fail(deletes.error());
  }
  const Result<Contents> contents =
      std::ranges::any_of(*deletes, is_by_equality) ? contents_of(head) : Contents();
  return contents ? Result<>() : fail(contents.error());
}

Result<bool> has_data_files(const Head& head) {
  const auto manifests = head.manifests();
  if (!manifests) {
    return fail(manifests.error());
  }
  return std::ranges::any_of(
      *manifests, [](const Manifest& it) { return !it.of_deletes && it.live_rows() > 0; });
}

}  // namespace sinkd::iceberg
