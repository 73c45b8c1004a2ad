#include "servers/mongodb/content.h"

#include <algorithm>
#include <span>

#include "support/guarded.h"

namespace rerunproof::mongodb {
namespace {

using Documents = std::vector<std::string_view>;

constexpr std::size_t kChunkDocuments = 128;
constexpr std::size_t kChunkBytes = 64 << 10;
constexpr std::size_t kBatchDocuments = 20'000;
constexpr std::size_t kBatchBytes = 8 << 20;
constexpr std::size_t kMostDeletes = 500;  // It is quicker to make the collection anew than to delete more.

std::shared_ptr<const Chunk> shared_chunk(std::string documents) {
  static Guarded<std::map<Digest, std::weak_ptr<const Chunk>>> all;
  const Digest digest = digest_of(documents);
  const auto known = all.lock();
  std::shared_ptr<const Chunk> chunk = (*known)[digest].lock();
  if (!chunk) (*known)[digest] = chunk = std::make_shared<const Chunk>(Chunk{std::move(documents), digest});
  return chunk;
}

// The server derives the other system collections from views and time series, or keeps them for itself.
bool is_content(const Namespace& name) {
  return !name.collection.starts_with("system.") || name.collection == "system.js" || name.holds_accounts();
}

std::vector<std::string> read_indexes(Connection& connection, const Namespace& name, std::string_view options) {
  std::vector<std::string> indexes;
  connection.each(name.database, Builder().text("listIndexes", name.collection), [&](std::string_view index) {
    if (field_of(index, "name").text() == "_id_" || field_of(index, "clustered")) return;
    Builder definition;
    definition.fields(index, {"ns"});
    // One that is made with no collation would get the collection's.
    if (field_of(options, "collation") && !field_of(index, "collation"))
      definition.json(R"("collation": {"locale": "simple"})");
    indexes.push_back(definition.finish());
  });
  return indexes;
}

void insert_documents(Connection& connection, const Namespace& name, std::span<const std::string_view> documents) {
  while (!documents.empty()) {
    Documents batch;
    for (std::size_t bytes = 0; !documents.empty() && batch.size() < kBatchDocuments;) {
      bytes += documents.front().size();
      if (bytes > kBatchBytes && !batch.empty()) break;
      batch.push_back(documents.front());
      documents = documents.subspan(1);
    }
    Builder insert;
    insert.text("insert", name.collection).documents("documents", batch).flag("bypassDocumentValidation", true);
    connection.run(name.database, insert);
  }
}

void delete_documents(Connection& connection, const Namespace& name, std::span<const std::string_view> documents) {
  if (documents.empty()) return;
  Builder ids;
  for (std::size_t i = 0; i < documents.size(); ++i) ids.field(std::to_string(i), field_of(documents[i], "_id"));
  const std::string filter = Builder().document("_id", Builder().array("$in", ids.finish()).finish()).finish();
  const std::string deletion = Builder().document("q", filter).number("limit", 0).finish();
  connection.run(name.database, Builder().text("delete", name.collection).documents("deletes", {deletion}));
}

// Keeps the documents with which both start, and so the order of all. False if it has not changed anything.
bool change_in_place(Connection& connection, const Namespace& name, const Collection& present,
                     const Collection& wanted) {
  const bool is_alike = present.definition() == wanted.definition();
  if (is_alike && present.chunks == wanted.chunks) return true;
  const Documents old = present.documents();
  const Documents fresh = wanted.documents();
  const auto [surplus, lacking] = std::ranges::mismatch(old, fresh);
  const bool is_plain = present.type == "collection" && !field_of(present.options, "capped").is_true();
  if (!name.holds_accounts() && (!is_alike || !is_plain || old.end() - surplus > std::ptrdiff_t{kMostDeletes}))
    return false;
  delete_documents(connection, name, {surplus, old.end()});
  insert_documents(connection, name, {lacking, fresh.end()});
  return true;
}

void create_collection(Connection& connection, const Namespace& name, const Collection& wanted) {
  if (!name.holds_accounts())
    connection.run(name.database, Builder().text("create", name.collection).fields(wanted.options));
  if (!wanted.indexes.empty()) {
    const Documents indexes(wanted.indexes.begin(), wanted.indexes.end());
    connection.run(name.database, Builder().text("createIndexes", name.collection).documents("indexes", indexes));
  }
  insert_documents(connection, name, wanted.documents());
}

}  // namespace

Documents Collection::documents() const {
  Documents all;
  for (const auto& chunk : chunks) std::ranges::copy(documents_in(chunk->documents), std::back_inserter(all));
  return all;
}

Digest Collection::definition() const {
  Digest all = DigestBuilder().add(type).add(options).finish();
  for (const std::string& index : indexes) all += digest_of(index);
  return all;
}

bool Namespace::holds_accounts() const {
  return database == "admin" && (collection == "system.users" || collection == "system.roles");
}

Digest digest_of_content(const Content& content) {
  DigestBuilder all;
  for (const auto& [name, collection] : content) {
    if (name.holds_accounts() && collection.chunks.empty()) continue;
    all.add(name.text()).add(collection.definition());
    if (collection.type != "timeseries") {
      for (const auto& chunk : collection.chunks) all.add(chunk->digest);
      continue;
    }
    Digest measurements;
    for (const std::string_view document : collection.documents()) {
      Digest fields;
      for (const Field& field : fields_of(document)) fields += digest_of(Builder().field(field.name(), field).finish());
      measurements += DigestBuilder().add(fields).finish();
    }
    all.add(measurements);
  }
  return all.finish();
}

Content read_definitions(Connection& connection, const std::string& database) {
  std::vector<std::string> databases = {database};
  if (database.empty()) {
    databases.clear();
    const std::string reply = connection.run("admin", Builder().json(R"("listDatabases": 1, "nameOnly": true)"));
    for (const Field& each : fields_of(field_of(reply, "databases").document()))
      databases.emplace_back(each["name"].text());
    std::erase_if(databases, [](const std::string& name) { return name == "local" || name == "config"; });
  }
  Content content;
  for (const std::string& each : databases) {
    for (const std::string& entry : connection.all(each, Builder().number("listCollections", 1))) {
      const Namespace name{each, std::string(field_of(entry, "name").text())};
      if (!is_content(name)) continue;
      Collection& collection = content[name];
      collection.type = field_of(entry, "type").text();
      collection.options = field_of(entry, "options").document();
      if (collection.type != "view" && !name.holds_accounts())
        collection.indexes = read_indexes(connection, name, collection.options);
    }
  }
  return content;
}

void read_documents(Connection& connection, const Namespace& name, Collection& collection) {
  collection.chunks.clear();
  if (collection.type == "view") return;
  std::string documents;
  std::size_t count = 0;
  Builder find;
  find.text("find", name.collection).number("batchSize", kBatchDocuments);
  connection.each(name.database, find, [&](std::string_view document) {
    documents += document;
    if (++count % kChunkDocuments == 0 || documents.size() >= kChunkBytes)
      collection.chunks.push_back(shared_chunk(std::exchange(documents, {})));
  });
  if (!documents.empty()) collection.chunks.push_back(shared_chunk(std::move(documents)));
}

void change_content(Connection& connection, const Content& present, const Content& wanted) {
  Content missing = wanted;
  // Everything is dropped first, since two databases may not differ only in case.
  for (const auto& [name, collection] : present) {
    const auto found = wanted.find(name);
    if ((found != wanted.end() || name.holds_accounts()) &&
        change_in_place(connection, name, collection, found != wanted.end() ? found->second : Collection{})) {
      missing.erase(name);
    } else {
      connection.run(name.database, Builder().text("drop", name.collection));
    }
  }
  for (auto each = present.begin(); each != present.end();
       each = present.lower_bound({each->first.database + '\1', ""})) {
    const std::string& database = each->first.database;
    const auto kept = wanted.lower_bound({database, ""});
    if (database != "admin" && (kept == wanted.end() || kept->first.database != database))
      connection.run(database, Builder().number("dropDatabase", 1));
  }
  for (const auto& [name, collection] : missing) create_collection(connection, name, collection);
}

}  // namespace rerunproof::mongodb
