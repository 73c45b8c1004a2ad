#include "engine/targets/target_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/targets/store_kinds.h"
#include "model/buckets.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "model/urls.h"
#include "servers/database_server.h"
#include "stores/look.h"

namespace rerunproof {
namespace fs = std::filesystem;

namespace {

using Names = std::vector<std::string>;

constexpr unsigned kFirstPort = 61001;  // Above those that Linux picks for a socket.

class JointView : public CrashView {
 public:
  explicit JointView(std::vector<std::unique_ptr<CrashView>> views) : views_(std::move(views)) {}

  void follow(const Operation& operation) override {
    for (const auto& view : views_) view->follow(operation);
  }
  Digest key() override {
    DigestBuilder builder;
    for (const auto& view : views_) builder.add(view->key());
    return builder.finish();
  }

 private:
  std::vector<std::unique_ptr<CrashView>> views_;
};

// A path that starts with more .. than a folder does lies outside it.
bool lies_in(const std::string& path, const std::string& folder) {
  if (folder == ".") return !is_within(path, "..");
  return is_within(path, folder) && !is_within(path, folder + "/..");
}

}  // namespace

struct TargetSet::Parts {
  Config config;
  std::vector<std::unique_ptr<Store>> stores;
  std::vector<Server*> servers;
  std::vector<Endpoint*> endpoints;
  std::vector<std::unique_ptr<Store>> source_databases;
  Names source_names;                                      // Of those.
  std::vector<std::unique_ptr<Endpoint>> other_endpoints;  // Their content is in the scenario's files.
  std::vector<Served> served;

  ServerSpec new_spec(std::string source, const std::string& location, ServerOptions options) const {
    if (!location.empty() && location != kThrowaway) options = {.copy = location, .rows = true};
    return {.source = std::move(source),
            .options = std::move(options),
            .port = kFirstPort + static_cast<unsigned>(served.size())};
  }

  std::unique_ptr<Store> add_database(const ServerKind& kind, const ServerSpec& spec, const ServerContext& context) {
    std::vector<std::string> addresses = spec.options.addresses;
    if (!spec.options.copy.empty())
      std::ranges::copy(kind.addresses_in(spec.options.copy), std::back_inserter(addresses));
    std::unique_ptr<Store> store = make_throwaway_store(kind, spec, context);
    served.push_back(
        {&kind, store->server(), spec.port, addresses, spec.options.addresses.empty(), !spec.source.empty()});
    return store;
  }

  Served& add_endpoint(const std::string& name, const ServerSpec& spec, const ServerContext& context) {
    const ServerKind& kind = *find_server_kind(name);
    Endpoint* endpoint = other_endpoints.emplace_back(kind.make_endpoint(spec, config, context)).get();
    return served.emplace_back(Served{&kind, endpoint, spec.port, spec.options.addresses, false, !spec.source.empty()});
  }

  void add_endpoints(const ServerContext& context) {
    if (uses_server(config, "s3"))
      add_endpoint("s3", new_spec("", "", {}), context).is_source = !config.sources.empty();
    for (const SourceSpec& source : config.sources) {
      const ServerKind& kind = *find_server_kind(source.kind);
      ServerSpec spec = new_spec(source.name, source.location, source.server);
      spec.command = source.command;
      if (source.command) add_endpoint(kind.name, spec, context);
      if (kind.make_endpoint != nullptr) continue;
      servers.push_back(source_databases.emplace_back(add_database(kind, spec, context))->server());
      source_names.push_back(source.name);
    }
    if (!config.webhooks.empty() || config.takes_any_post) {
      ServerOptions options;
      for (const std::string& url : config.webhooks)
        std::ranges::copy(parse_url(url).addresses(), std::back_inserter(options.addresses));
      add_endpoint("http", new_spec("", "", options), context).takes_any = config.takes_any_post;
    }
    endpoints.assign(servers.begin(), servers.end());
    for (const auto& endpoint : other_endpoints) endpoints.push_back(endpoint.get());
  }

  // A source is never compared, but a run can tell two worlds apart by it.
  void count_sources(const fs::path& copy, State& state) const {
    if (source_databases.empty()) return;
    const Config no_masks;
    State sources;
    Look(no_masks, source_databases, copy, {}).read_tables(sources);
    state.databases = DigestBuilder().add(state.databases).add(sources.databases).finish();
  }

  Look look(const fs::path& copy, const ReadOptions& options) const { return {config, stores, copy, options}; }
  // For a look that belongs to no state.
  Look look(const fs::path& copy) const {
    ReadOptions options;
    for (const auto& [name, reason] : config.ignore) options.masked.insert(name);
    return look(copy, options);
  }
};

TargetSet::TargetSet(const Config& config, const fs::path& scratch, const ServerContext& context,
                     const ContentOf& content_of)
    : parts_(new Parts{config}) {
  std::set<std::string> labels;
  for (TargetSpec spec : config.targets) {
    if (is_in_a_bucket(spec)) spec.location = fs::path(mirror_path_of(spec.location)).lexically_relative(config.folder);
    const fs::path folder = scratch / std::to_string(parts_->stores.size());
    fs::create_directories(folder);
    const bool is_throwaway = kind_of(spec).is_server() && context.run;
    Store& store = *parts_->stores.emplace_back(
        is_throwaway ? parts_->add_database(*find_server_kind(spec.kind),
                                            parts_->new_spec("", spec.location, spec.server), context)
                     : make_store(spec, {folder, context, config.folder, content_of}));
    if (!labels.insert(store.label()).second) {
      throw UsageError(fmt::format("two targets are both named {}{}", store.label(),
                                   is_throwaway ? "; give each its `address`" : ""));
    }
    if (store.server() != nullptr) parts_->servers.push_back(store.server());
  }
  parts_->add_endpoints(context);
}

TargetSet::~TargetSet() = default;

FileRole TargetSet::role_of(const std::string& path) const {
  FileRole role = FileRole::None;  // A database may lie inside a folder of files.
  for (const auto& store : parts_->stores) role = std::max(role, store->role_of(path));
  return role;
}

bool TargetSet::may_read(const std::string& path) const {
  bool is_overlooked = false;
  for (const auto& store : parts_->stores) {
    const auto holds_it = [&](const std::string& folder) { return lies_in(path, folder); };
    if (std::ranges::none_of(store->paths(), holds_it)) continue;
    if (store->may_read(path)) return true;
    is_overlooked = true;
  }
  return !is_overlooked;
}

std::string TargetSet::store_of(const std::string& path) const {
  for (const auto& store : parts_->stores) {
    if (store->role_of(path) > FileRole::Data) return store->paths().front();
  }
  return {};
}

std::vector<std::string> TargetSet::paths() const {
  std::set<std::string> needed;
  for (const auto& store : parts_->stores) {
    for (std::string& path : store->paths()) needed.insert(std::move(path));
  }
  Names outermost;
  for (const std::string& path : needed) {
    const auto holds = [&](const std::string& folder) { return lies_in(path, folder); };
    if (std::ranges::none_of(outermost, holds)) outermost.push_back(path);
  }
  return outermost;
}

const std::vector<Server*>& TargetSet::servers() const { return parts_->servers; }
const std::vector<Endpoint*>& TargetSet::endpoints() const { return parts_->endpoints; }
const std::vector<Served>& TargetSet::served() const { return parts_->served; }

std::vector<SqlDatabase> TargetSet::sql_databases() const {
  std::vector<SqlDatabase> all;
  for (const auto& store : parts_->stores)
    all.push_back({store->label(), false, store->editor(), store->paths(), store->server()});
  for (std::size_t i = 0; i < parts_->source_databases.size(); ++i) {
    Store& store = *parts_->source_databases[i];
    all.push_back({parts_->source_names[i], true, store.editor(), {}, store.server()});
  }
  std::erase_if(all, [](const SqlDatabase& each) { return each.editor == nullptr; });
  return all;
}

bool TargetSet::needs_trust() const {
  return std::ranges::any_of(served(), [](const Served& each) { return each.takes_any || !each.addresses.empty(); });
}

State TargetSet::read(const fs::path& copy, const ReadOptions& options) {
  State state;
  try {
    Look look = parts_->look(copy, options);
    look.read_tables(state);
    parts_->count_sources(copy, state);
    for (const auto& [name, sql] : parts_->config.metrics) look.read_metric(name, state);
    if (!parts_->config.watermark.empty()) look.read_watermark(state);
    for (const auto& [name, sql] : parts_->config.expect) look.read_expectation(name, state);
  } catch (const Unreadable& error) {
    state.unreadable = with_bucket_urls(error.what());
    state.whole = DigestBuilder().add(state.whole).add(*state.unreadable).finish();
  }
  return state;
}

void TargetSet::scan(const fs::path& copy, const std::string& relation, const ReadOptions& options,
                     const RowVisitor& visit, const RowSieve& sieve) {
  parts_->look(copy, options).scan(relation, visit, sieve);
}

std::vector<std::string> TargetSet::key_of(const fs::path& copy, const std::string& relation) {
  return parts_->look(copy).key_of(relation);
}

std::shared_ptr<const KnownSchema> TargetSet::schema(const fs::path& copy) {
  return std::make_shared<const KnownSchema>(parts_->look(copy).schema());
}

std::unique_ptr<CrashView> TargetSet::follow(const fs::path& workspace) const {
  std::vector<std::unique_ptr<CrashView>> views;
  for (const auto& store : parts_->stores) {
    if (auto view = store->follow(workspace)) views.push_back(std::move(view));
  }
  return std::make_unique<JointView>(std::move(views));
}

}  // namespace rerunproof
