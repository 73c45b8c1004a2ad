#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "servers/kind.h"
#include "servers/mysql/conversation.h"
#include "servers/mysql/dump.h"
#include "servers/mysql/reader.h"
#include "servers/throwaway/server_folder.h"

namespace rerunproof::mysql {

std::optional<std::filesystem::path> installed_server();

// A whole MariaDB that never syncs, reached through a socket in a private folder. It starts when it is first needed,
// and runs until the end. For any thread. Its members throw Doubt.
class Instance {
 public:
  explicit Instance(ServerOptions options);

  std::string socket() const { return folder_.path() / "socket"; }
  TextRows ask(const std::string& sql);

  // Undoes whatever a client has done to the account that all clients share.
  void open_account();
  // Makes the database if it is missing.
  void admit(const std::string& database);
  void note_insertions(const std::vector<Insertion>& insertions);
  void note_change(bool is_of_rows_alone);
  Traits traits();

  std::unique_ptr<Reader> read();
  std::vector<SqlTable> tables_to_edit();
  std::string save();
  // While it is in use. Nothing if a lock or a statement that is under way keeps that from being known.
  std::optional<std::string> save_running();
  void load(const std::string& name);

 private:
  struct Content {
    Dump dump;
    Naming naming;

    bool operator==(const Content&) const = default;
  };

  Connection& admin();
  std::shared_ptr<Connection> connect() const;
  void create();
  const Catalog& catalog();
  bool is_at_rest();
  void update_dump();
  std::string keep();

  const ServerOptions options_;
  std::recursive_mutex mutex_;
  ServerFolder folder_;
  std::shared_ptr<Connection> admin_;
  std::shared_ptr<Connection> reading_;
  std::optional<Dumper> dumper_;
  std::string account_;  // Its row, as it should be.
  bool has_content_ = false;

  std::optional<Catalog> catalog_;
  Traits traits_;
  Content content_;
  bool has_new_rows_ = true;  // Since `content_` was read.
  bool has_new_objects_ = true;
  Content saved_content_;
  std::string saved_;
};

}  // namespace rerunproof::mysql
