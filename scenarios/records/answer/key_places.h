#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/records/answer/keyed_rows.h"

// Finds the columns that hold the records' key, even where a relation has given them other names.
namespace rerunproof::records {

class KeyPlaces {
 public:
  // Reads the clean run. If some columns may hold the key under other names, it also sends a batch with two unusual
  // keys, since an id that merely counts rows has the same values as a key that does.
  KeyPlaces(const Profile& profile, const Oracle& oracle);

  // The columns of a relation that hold the key, in the key's order.
  std::optional<Names> key_in(const Relation& relation) const;

  // The stored relations that hold the key in either state.
  Names relations_in(const State& one, const State& other) const;

 private:
  struct Renaming {
    Names columns;  // All of the relation's. Files that are named by their batch share them.
    Names key;
  };

  Names key_;
  std::vector<Renaming> renamings_;
};

// Learnt once for all who ask about the same samples and clean run. Throws as profile_of does.
std::shared_ptr<const KeyPlaces> key_places_of(const Oracle& oracle);

// The need of a check that looks only at relations with the key, if the clean run leaves none.
std::optional<Unmet> needs_keyed_relation(const Oracle& oracle);

// The samples and then one batch with two unusual new keys and, if the pipeline takes that, an update. Null if it
// fails.
std::shared_ptr<const History> telling_run(const Profile& profile, const Oracle& oracle);

// The relations of a state that `records.table` names. Its * matches any text, and TARGET/ or schema. may be left out.
Names relations_named(const std::string& table, const State& state);

// Where each of `wanted` stands among `columns`. Nothing if one is not there.
std::optional<std::vector<std::size_t>> places_of(const Names& wanted, const Names& columns);

}  // namespace rerunproof::records
