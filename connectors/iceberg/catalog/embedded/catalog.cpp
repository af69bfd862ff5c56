#include "connectors/iceberg/catalog/embedded/catalog.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <functional>
#include <map>
#include <tuple>

#include "connectors/iceberg/catalog/embedded/files.hpp"
#include "connectors/iceberg/catalog/embedded/registry.hpp"
#include "connectors/iceberg/catalog/embedded/updates.hpp"
#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/storage/local.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::embedded {
namespace {

std::int64_t now_ms() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// The metadata that was last seen of each table, so that a commit need not parse what the one
/// before it wrote.
class Cache {
 public:
  std::optional<MetadataFile> take(const Identifier& table, const std::string& location) {
    auto entry = files_.extract(table.text());
    if (!entry) {
      return std::nullopt;
    }
    size_bytes_ -= entry.mapped().size_bytes;
    return entry.mapped().location == location ? std::optional(std::move(entry.mapped()))
                                               : std::nullopt;
  }

  /// Returns a copy of the metadata.
  json::object keep(const Identifier& table, MetadataFile file) {
    take(table, "");
    if (size_bytes_ + file.size_bytes > capacity_bytes) {
      return std::move(file.metadata);
    }
    size_bytes_ += file.size_bytes;
    return files_.emplace(table.text(), std::move(file)).first->second.metadata;
  }

 private:
  static constexpr std::size_t capacity_bytes = 4 << 20;

  std::map<std::string, MetadataFile> files_;
  std::size_t size_bytes_ = 0;
};

class EmbeddedCatalog : public Catalog {
 public:
  EmbeddedCatalog(Settings settings, std::shared_ptr<Storage> storage)
      : settings_(std::move(settings)), storage_(std::move(storage)) {}

  Result<> check(Call& call) override {
    if (Result<> writable = local::require_writable(settings_.database.parent_path()); !writable) {
      return writable;
    }
    if (const auto registry = Registry::to_read(settings_.database, call); !registry) {
      return fail(registry.error());
    }
    if (const auto folder = locations::local_path(settings_.warehouse)) {
      return local::require_writable(*folder);
    }
    const auto listed = storage_->list(settings_.warehouse, registry_name, call);
    return listed ? Result<>() : fail(listed.error());
  }

  Result<std::optional<LoadedTable>> load(const Identifier& table, Call& call) override {
    auto file = current(table, call);
    if (!file) {
      return fail(file.error());
    }
    if (!*file) {
      return std::nullopt;
    }
    return LoadedTable{cache_.keep(table, std::move(**file)), storage_};
  }

  Result<LoadedTable> create(const Identifier& table, const json::object& request,
                             Call& call) override {
    if (const Result<> made = local::make_folder(settings_.database.parent_path()); !made) {
      return fail(made.error());
    }
    while (!call.over()) {
      auto existing = load(table, call);
      if (!existing) {
        return fail(existing.error());
      }
      if (*existing) {
        return std::move(**existing);
      }
      if (const Result<bool> added = add(table, request, call); !added) {
        return fail(added.error());
      }
    }
    return fail(unfinished("creating", table));
  }

  Result<std::optional<json::object>> commit(const Identifier& table,
                                             const json::array& requirements,
                                             const json::array& updates, Call& call) override {
    // Losing the race is no conflict yet: the winner may have left the requirements true.
    while (!call.over()) {
      auto base = current(table, call);
      if (!base) {
        return fail(base.error());
      }
      const auto allowed = *base ? can_commit((*base)->metadata, requirements, updates) : false;
      if (!allowed) {
        return fail(allowed.error());
      }
      if (!*allowed) {
        return std::nullopt;
      }
      const Result<bool> won = advance(table, **base, updates, call);
      if (!won) {
        return fail(won.error());
      }
      if (*won) {
        return cache_.keep(table, std::move(**base));
      }
    }
    return fail(unfinished("committing to", table));
  }

  Result<> drop(const Identifier& table, Call& call) override {
    cache_.take(table, "");
    const auto location = locate(table, call);
    if (!location || !*location) {
      return location ? Result<>() : fail(location.error());
    }
    auto registry = Registry::to_change(settings_.database, call);
    if (const auto removed = registry ? registry->remove(table) : fail(registry.error());
        !removed) {
      return fail(removed.error());
    }
    // A folder that we did not choose may hold anything, and a renamed table keeps its old one.
    const std::string folder = table_location(settings_.warehouse, table);
    const Result<bool> shared = registry->uses(locations::local_path(folder).value_or(folder));
    if (!shared) {
      return fail(shared.error());
    }
    return *shared || !(*location)->starts_with(folder + '/') ? Result<>() : purge(folder, call);
  }

 private:
  static Error unfinished(std::string_view activity, const Identifier& table) {
    return passing_error(fmt::format("ran out of time {} '{}'", activity, printable(table.text())));
  }

  Result<std::optional<std::string>> locate(const Identifier& table, Call& call) const {
    auto registry = Registry::to_read(settings_.database, call);
    return registry ? registry->metadata_file(table) : fail(registry.error());
  }

  Result<std::optional<MetadataFile>> current(const Identifier& table, Call& call) {
    const auto location = locate(table, call);
    if (!location) {
      return fail(location.error());
    }
    if (!*location) {
      return std::nullopt;
    }
    if (auto cached = cache_.take(table, **location)) {
      return cached;
    }
    return read_metadata_file(*storage_, **location, call);
  }

  Result<bool> add(const Identifier& table, const json::object& request, Call& call) {
    auto metadata = first_metadata(request, random_uuid(),
                                   table_location(settings_.warehouse, table), now_ms());
    if (!metadata) {
      return fail(metadata.error());
    }
    MetadataFile file{next_metadata_location(*metadata, ""), std::move(*metadata)};
    return publish(file, call,
                   [&](Registry& registry) { return registry.add(table, file.location); });
  }

  /// Turns `file` into its successor. False if another writer came first.
  Result<bool> advance(const Identifier& table, MetadataFile& file, const json::array& updates,
                       Call& call) {
    const std::string base = file.location;
    const auto unwanted = apply_updates(file.metadata, base, updates, now_ms());
    if (!unwanted) {
      return fail(unwanted.error());
    }
    file.location = next_metadata_location(file.metadata, base);
    Result<bool> won = publish(file, call, [&](Registry& registry) {
      return registry.replace(table, base, file.location);
    });
    if (won.value_or(false)) {
      std::ignore = storage_->remove(*unwanted, call);  // The commit stands either way.
    }
    return won;
  }

  /// Makes the file durable, then has `enter` point the registry at it.
  Result<bool> publish(MetadataFile& file, Call& call,
                       const std::function<Result<bool>(Registry&)>& enter) {
    const std::string text = json::serialize(file.metadata);
    file.size_bytes = text.size();
    Result<> written = storage_->write(file.location, text, call);
    if (written) {
      written = storage_->sync(call);
    }
    Result<bool> entered = false;
    if (auto registry =
            written ? Registry::to_change(settings_.database, call) : fail(written.error())) {
      entered = enter(*registry);
      if (entered.value_or(true)) {
        return entered;  // After an error here, the registry may name the file.
      }
    } else {
      entered = fail(registry.error());
    }
    Call tidying(std::chrono::seconds(1));  // `call` may be over.
    std::ignore = storage_->remove({&file.location, 1}, tidying);
    return entered;
  }

  Result<> purge(const std::string& folder, Call& call) {
    if (const auto path = locations::local_path(folder)) {
      std::error_code error;
      std::filesystem::remove_all(*path, error);
      return error ? fail(passing_error(fmt::format("cannot remove '{}': {}",
                                                    printable(path->native()), error.message())))
                   : Result<>();
    }
    for (const std::string& part : {folder + "/data", folder + "/metadata"}) {
      auto files = storage_->list(part, "", call);
      if (!files) {
        return fail(files.error());
      }
      for (std::string& name : *files) {
        name.insert(0, part + '/');
      }
      if (Result<> removed = storage_->remove(*files, call); !removed) {
        return removed;
      }
    }
    return {};
  }

  Settings settings_;
  std::shared_ptr<Storage> storage_;
  Cache cache_;
};

}  // namespace

std::unique_ptr<Catalog> make_catalog(Settings settings, std::shared_ptr<Storage> storage) {
  return std::make_unique<EmbeddedCatalog>(std::move(settings), std::move(storage));
}

}  // namespace sinkd::iceberg::embedded
