#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stores/store.h"

namespace rerunproof {

// Several databases of one server, read as one target.
class JointReader : public Reader {
 public:
  struct Part {
    std::string prefix;              // Of its tables' names.
    std::unique_ptr<Reader> reader;  // A part with none is left out.
  };

  // `shared` stands for whatever belongs to no one database.
  JointReader(std::vector<Part> parts, Digest shared);

  std::vector<Table> tables() override;
  void scan(const Table& table, RowSink& sink) override;
  Structure structure() override;
  Digest other_state() override;
  // The first database that can start it answers.
  void query(const Query& query, const ResultReceiver& receive) override;

 private:
  std::vector<Part> parts_;
  Digest shared_;
  std::map<std::string, std::pair<Reader*, Table>> tables_;
};

}  // namespace rerunproof
