#include "engine/exec/databases.h"

#include <algorithm>

#include "model/text.h"

namespace rerunproof {
namespace {

// The same servers in the same order, so that a world's names fit them.
Config with_only_stores(Config config, const std::vector<TargetSpec>& files) {
  std::erase_if(config.targets, is_in_a_bucket);
  std::erase_if(config.sources,
                [](const SourceSpec& source) { return find_server_kind(source.kind)->make_endpoint != nullptr; });
  config.webhooks.clear();
  config.takes_any_post = false;
  config.targets.insert(config.targets.end(), files.begin(), files.end());
  return config;
}

// With it, a server is a throwaway one and never the user's.
ServerContext context_without_commands() {
  return {.run = [](const auto&...) { throw std::logic_error("a command was run to change a table"); }};
}

}  // namespace

Databases::Databases(const Config& config, std::shared_ptr<BlockStore> store, const std::vector<TargetSpec>& files)
    : copy_(std::move(store), scratch_.path() / "copy"),
      targets_(with_only_stores(config, files), scratch_.path() / "targets", context_without_commands()),
      all_(targets_.sql_databases()) {
  for (SqlDatabase& database : all_)
    database.is_source |= std::ranges::count(files, database.name, &TargetSpec::location) > 0;
}

std::size_t Databases::place_of(const Server* server) const {
  return static_cast<std::size_t>(std::ranges::find(targets_.servers(), server) - targets_.servers().begin());
}

// A link counts as no file, since it may lead to the user's own.
Databases::Content Databases::content_of(const Layout& layout, const World& world, const SqlDatabase& database) const {
  if (database.server != nullptr) return {.saved = world.servers.at(place_of(database.server))};
  Content content;
  for (const std::string& path : database.paths) {
    const Tree entry = world.tree.at(layout.paths().in_tree(path));
    content.files.push_back(entry.kind() == Tree::Kind::File ? entry : Tree());
  }
  return content;
}

Databases::Content Databases::after(const Layout& layout, const World& world, const SqlDatabase& database,
                                    const Work& work) {
  const std::lock_guard lock(mutex_);
  Content content = content_of(layout, world, database);
  if (database.server != nullptr) {
    database.server->load(content.saved);
    work(database.editor->tables_to_edit({}));
    return {.saved = database.server->save()};
  }
  if (!content.files.front()) {
    work({});
    return content;
  }
  const auto in_copy = [&](std::size_t file) { return layout.paths().absolute(database.paths[file]).substr(1); };
  Tree files = layout.target_files(world.tree);
  for (std::size_t file = 0; file < content.files.size(); ++file)
    files = files.with(in_copy(file), content.files[file]);
  copy_.restore(files);
  work(database.editor->tables_to_edit(copy_.root().string() + layout.paths().absolute(".")));
  files = copy_.capture();
  for (std::size_t file = 0; file < content.files.size(); ++file) content.files[file] = files.at(in_copy(file));
  return content;
}

void Databases::read(const Layout& layout, const World& world, const SqlDatabase& database, const Work& work) {
  after(layout, world, database, work);
}

WorldPtr Databases::changed(const Layout& layout, const World& world, const SqlDatabase& database,
                            const Digest& meaning, const Work& work) {
  const Content before = content_of(layout, world, database);
  DigestBuilder key;
  key.add(meaning).add(database.name).add(before.saved);
  for (const Tree& file : before.files) key.add(file.digest());
  const Content content = changes_.get(key.finish(), [&] { return after(layout, world, database, work); });

  Tree tree = world.tree;
  for (std::size_t file = 0; file < content.files.size(); ++file) {
    if (content.files[file].digest() != before.files[file].digest())
      tree = tree.with(layout.paths().in_tree(database.paths[file]), content.files[file]);
  }
  World next = with_other_files(layout, world, std::move(tree));
  if (database.server != nullptr) next.servers.at(place_of(database.server)) = content.saved;
  return std::make_shared<World>(std::move(next));
}

World with_other_files(const Layout& layout, const World& world, Tree tree) {
  World next = layout.successor(world, std::move(tree), world.time_marks);
  if (next.files.stores == world.files.stores) next.recovered = world.recovered;
  next.serial = world.serial;
  return next;
}

const SqlTable* find_table(const std::vector<SqlTable>& tables, const std::string& name) {
  auto found = std::ranges::find(tables, name, &SqlTable::name);
  if (found == tables.end())
    found = std::ranges::find(tables, lower_case(name), [](const SqlTable& table) { return lower_case(table.name); });
  return found == tables.end() ? nullptr : &*found;
}

}  // namespace rerunproof
