// A hash under a prefix is a row, and so is each element of any other collection. What Redis keeps about a row is in
// columns that start with an underscore. Each is there only where it is needed, so plain rows equal another store's.
#include "servers/redis/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <map>
#include <utility>

#include "formats/json.h"
#include "model/text.h"
#include "stores/formats/row_file.h"

namespace rerunproof::redis {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr std::size_t kDigitsOfATime = 13;
constexpr std::size_t kCachedCountAt = 8;
constexpr std::size_t kCachedCountSize = 8;

// The commands that read each type. The key comes second.
const std::map<std::string, Words> kReadings = {{"string", {"GET"}},
                                                {"hash", {"HGETALL"}},
                                                {"list", {"LRANGE", "0", "-1"}},
                                                {"set", {"SMEMBERS"}},
                                                {"zset", {"ZRANGE", "0", "-1", "WITHSCORES"}},
                                                {"stream", {"XRANGE", "-", "+"}}};

struct Field {
  std::string name;
  std::string text;
  bool is_json = false;
};
using Record = std::vector<Field>;

bool is_utf8(const std::string& bytes) {
  namespace utf = boost::locale::utf;
  for (auto next = bytes.begin(); next != bytes.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, bytes.end()))) return false;
  }
  return true;
}

Record record_of_pairs(const Reply& pairs) {
  Record record;
  for (std::size_t i = 0; i + 1 < pairs.items.size(); i += 2)
    record.push_back({pairs.items[i].text, pairs.items[i + 1].text});
  return record;
}

Record record_of_value(std::string text) {
  // Counting a HyperLogLog changes its bytes.
  if (text.starts_with("HYLL") && text.size() > kCachedCountAt + kCachedCountSize && text[4] <= 1)
    text.erase(kCachedCountAt, kCachedCountSize);
  const auto object = text.starts_with('{') && is_utf8(text) ? formats::parse_json(text) : std::nullopt;
  if (!object || object->items.empty()) return {{"value", std::move(text)}};
  Record record;
  for (const formats::JsonValue& member : object->items) record.push_back({member.name, json_text(member), true});
  return record;
}

bool is_generated(const std::string& stream_id) { return stream_id.find('-') == kDigitsOfATime; }

std::vector<Record> records_of(const std::string& key, const std::string& type, const Reply& content) {
  if (type == "string") return {record_of_value(content.text)};
  if (type == "hash" && key.find(':') != std::string::npos) return {record_of_pairs(content)};
  std::vector<Record> records;
  if (type == "hash" || type == "zset") {
    for (Field& pair : record_of_pairs(content)) {
      records.push_back(record_of_value(type == "hash" ? pair.text : pair.name));
      records.back().push_back(type == "hash" ? Field{"_field", pair.name} : Field{"_score", pair.text});
    }
    return records;
  }
  for (const Reply& item : content.items) {
    records.push_back(type == "stream" ? record_of_pairs(item.items.at(1)) : record_of_value(item.text));
    if (type == "stream" && !is_generated(item.items[0].text)) records.back().push_back({"_id", item.items[0].text});
  }
  return records;
}

// As orders:17 does for a row whose id or order_id is 17.
bool follows_from(const std::string& key, const std::string& relation, const Record& record) {
  return key == relation || std::ranges::any_of(record, [&](const Field& field) {
           const bool is_an_id =
               lower_case(field.name) == "id" || field.name.ends_with("_id") || field.name.ends_with("Id");
           return is_an_id && key == relation + ":" + (field.is_json ? replace_all(field.text, "\"", "") : field.text);
         });
}

class KeyReader : public Reader {
 public:
  KeyReader(Connection& connection, const std::vector<int>& databases, int main) {
    for (const int database : databases) {
      connection.ask({"SELECT", std::to_string(database)});
      read_database(connection, database == main ? "" : fmt::format("db{}.", database));
    }
  }

  std::vector<Table> tables() override {
    std::vector<Table> all;
    for (const auto& [name, records] : relations_) all.push_back({name, columns_of(source_of(records))});
    return all;
  }
  void scan(const Table& table, RowSink& sink) override {
    send_records(source_of(relations_.at(table.name)), table.columns, sink);
  }
  Structure structure() override { return structure_; }
  Digest other_state() override { return other_state_; }

 private:
  void read_database(Connection& connection, const std::string& prefix) {
    const std::vector<std::string> keys = connection.keys();
    std::vector<Words> questions;
    for (const std::string& key : keys) questions.push_back({"TYPE", key});
    const std::vector<Reply> types = connection.ask_all(std::exchange(questions, {}));
    for (std::size_t i = 0; i < keys.size(); ++i) {
      Words& reading =
          questions.emplace_back(kReadings.contains(types[i].text) ? kReadings.at(types[i].text) : Words{"TYPE"});
      reading.insert(reading.begin() + 1, keys[i]);
      questions.push_back({"PTTL", keys[i]});
    }
    const std::vector<Reply> answers = connection.ask_all(questions);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::string& type = types[i].text;
      const std::int64_t lifetime = answers[2 * i + 1].number;
      const std::string relation = relation_of(keys[i], type == "string");
      if (lifetime < -1) continue;  // A real server's key has gone meanwhile.
      if (!kReadings.contains(type)) {
        structure_.unread_tables[prefix + relation] = "Its keys have a type that a module of the server defines.";
        continue;
      }
      if (type == "stream") read_stream(connection, keys[i], prefix + relation, answers[2 * i]);
      if (types_.emplace(prefix + relation, type).second)
        structure_.shape.push_back({prefix + relation, "key of the type " + type, {}});
      std::vector<Record>& rows = relations_[prefix + relation];
      for (Record& record : records_of(keys[i], type, answers[2 * i])) {
        if (!follows_from(keys[i], relation, record)) record.push_back({"_key", keys[i]});
        if (lifetime >= 0) record.push_back({"_expires", "1"});
        rows.push_back(std::move(record));
      }
    }
  }

  void read_stream(Connection& connection, const std::string& key, const std::string& relation, const Reply& entries) {
    ++streams_;
    for (const Reply& entry : entries.items) {
      if (!is_generated(entry.items.at(0).text)) continue;
      Digest fields;
      for (const Field& field : record_of_pairs(entry.items.at(1)))
        fields += DigestBuilder().add(field.name).add(field.text).finish();
      entries_[entry.items[0].text] = fmt::format("({}: row {:016x})", relation, fields.high);
    }
    for (const Reply& group : connection.ask({"XINFO", "GROUPS", key}).items) {
      structure_.standing_shape.push_back({relation, "consumer group " + without_stamps(group.items.at(1).text), {}});
      DigestBuilder progress;
      for (const Reply& item : group.items) progress.add(static_cast<std::uint64_t>(item.number));
      other_state_ += progress.add(key).finish();
    }
  }

  // A generated id, as in a cursor or at the end of a key, stands for its entry. Two streams can draw the same id, so
  // among several it stands for any.
  std::optional<std::string> without_stream_id(const Field& field) const {
    if (entries_.empty()) return std::nullopt;
    const std::string text = field.is_json ? replace_all(field.text, "\"", "") : field.text;
    const std::size_t start = text.rfind(':') + 1;
    const auto entry = entries_.find(text.substr(start));
    if (entry == entries_.end()) return std::nullopt;
    return text.substr(0, start) + (streams_ == 1 ? entry->second : "(an entry of a stream)");
  }

  void set_cell(RowBuffer& row, std::size_t column, const Field& field) const {
    if (const auto named = without_stream_id(field)) return row.set(column, text_value(*named));
    if (field.is_json) return set_json(row, column, field.text);
    if (!is_utf8(field.text)) return row.set(column, blob_value(field.text));
    field.name == "_key" ? row.set(column, text_value(field.text)) : set_untyped(row, column, field.text);
  }

  RecordSource source_of(const std::vector<Record>& records) const {
    return [this, &records](const RecordVisitor& visit) {
      for (const Record& record : records) {
        std::vector<std::string> names;
        RowBuffer row(record.size());
        for (const Field& field : record) {
          set_cell(row, names.size(), field);
          names.push_back(field.name);
        }
        visit(made_unique(std::move(names)), row.values());
      }
    };
  }

  std::map<std::string, std::vector<Record>> relations_;
  std::set<std::pair<std::string, std::string>> types_;  // With their relations.
  std::map<std::string, std::string> entries_;           // What each generated id stands for.
  std::size_t streams_ = 0;
  Structure structure_;
  Digest other_state_;
};

}  // namespace

std::string relation_of(const std::string& key, bool is_a_string) {
  const std::string start = key.substr(0, std::min(key.find(':'), kLongestName + 1));
  const auto is_printable = [](unsigned char letter) { return std::isgraph(letter) != 0; };
  if ((is_a_string && start == key) || start.size() > kLongestName || !std::ranges::all_of(start, is_printable))
    return "keys";
  const std::string name = without_stamps(start, true);
  return std::isalpha(static_cast<unsigned char>(name[0])) != 0 ? name : "keys";
}

std::unique_ptr<Reader> read_keys(Connection& connection, const std::vector<int>& databases, int main) {
  return std::make_unique<KeyReader>(connection, databases, main);
}

}  // namespace rerunproof::redis
