#include "servers/mongodb/request.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "model/text.h"
#include "servers/mongodb/document.h"

namespace rerunproof::mongodb {
namespace {

using Kind = Request::Kind;

constexpr std::size_t kLongestName = 64;

Kind kind_of_command(const std::string& name) {
  static const auto kinds = [] {
    const std::map<Kind, const char*> lists = {
        {Kind::Hello, "hello ismaster"},
        {Kind::Login, "saslstart saslcontinue authenticate logout"},
        {Kind::Upkeep,
         "aborttransaction atlasversion buildinfo connectionstatus connpoolstats currentop endsessions features fsync "
         "getclusterparameter getcmdlineopts getdefaultrwconcern getfreemonitoringstatus getlasterror getlog getnonce "
         "getparameter hostinfo killcursors killsessions listcommands ping plancacheclear refreshsessions "
         "replsetgetconfig replsetgetstatus replsetinitiate serverstatus startsession top whatsmyuri"},
        {Kind::Read,
         "aggregate collstats count datasize dbhash dbstats distinct explain filemd5 find getmore listcollections "
         "listdatabases listindexes listsearchindexes rolesinfo usersinfo validate"},
        {Kind::Write,
         "bulkwrite clonecollectionascapped collmod compact converttocapped create createindexes createrole createuser "
         "delete drop dropallrolesfromdatabase dropallusersfromdatabase dropdatabase dropindexes droprole dropuser "
         "findandmodify grantprivilegestorole grantrolestorole grantrolestouser insert mapreduce reindex "
         "renamecollection revokeprivilegesfromrole revokerolesfromrole revokerolesfromuser update updaterole "
         "updateuser"},
        {Kind::Commit, "committransaction"}};
    std::map<std::string, Kind> all;
    for (const auto& [kind, list] : lists) {
      for (const std::string& each : split(list, ' ')) all[each] = kind;
    }
    return all;
  }();
  const auto found = kinds.find(name);
  return found == kinds.end() ? Kind::Refused : found->second;
}

// These are not reset. Nor is a user or a role that is written as a document.
bool is_servers_own(std::string_view name) {
  return name.starts_with("local.") || name.starts_with("config.") ||
         (name.substr(std::min(name.find('.'), name.size())).starts_with(".system.") && !name.ends_with(".system.js"));
}

std::string printable(std::string_view name) {
  std::string text(name.substr(0, kLongestName));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return text;
}

// The name of a staging collection may hold a date or a process id.
std::string label_part(std::string_view collection) { return without_stamps(printable(collection), true); }

// Each database.collection that it names as its subject, the one for its label first.
std::vector<std::string> subjects_of(const Message& message, const std::string& name, const Field& command) {
  const std::string database = std::string(field_of(message.body, "$db").text()) + ".";
  if (name == "renamecollection")
    return {std::string(field_of(message.body, "to").text()), std::string(command.text())};
  if (name == "getmore") return {database + std::string(field_of(message.body, "collection").text())};
  if (name.ends_with("user") || name.ends_with("role") || name.ends_with("info")) return {database};
  std::vector<std::string> subjects;
  for (const std::string_view each : message.documents("nsInfo")) subjects.emplace_back(field_of(each, "ns").text());
  subjects.push_back(database + std::string(command.text()));
  return subjects;
}

void look_at_stages(const Message& message, Request& request) {
  for (const std::string_view stage : message.documents("pipeline")) {
    if (field_of(stage, "$changeStream")) request.reads_history = true;
    for (const auto& [name, member] : {std::pair{"$out", "coll"}, std::pair{"$merge", "into"}}) {
      Field target = field_of(stage, name);
      if (!target) continue;
      if (target[member]) target = target[member];
      if (target["coll"]) target = target["coll"];
      request.kind = Kind::Write;
      request.label = name + (" " + label_part(target.text()));
      request.removes = name == std::string_view("$out");
    }
  }
}

bool may_read_clock(const Message& message) {
  const auto has = [&](const char* word) {
    return message.body.find(word) != std::string::npos || message.sequences.find(word) != std::string::npos;
  };
  return std::ranges::any_of(std::initializer_list<const char*>{"$currentDate", "$$NOW", "$$CLUSTER_TIME", "$function",
                                                                "$accumulator", "$where", "mapReduce", "serverStatus"},
                             has);
}

}  // namespace

Request request_in(const Message& message) {
  const std::vector<Field> fields = fields_of(message.body);
  const Field command = fields.empty() ? Field() : fields.front();
  const std::string name = lower_case(command.name());
  const std::vector<std::string> subjects = subjects_of(message, name, command);
  const std::string collection = subjects.front().substr(subjects.front().find('.') + 1);
  Request request{.kind = kind_of_command(name), .name = printable(command.name())};
  request.label = trim(request.name + " " + label_part(collection));
  request.removes = name == "delete" || name == "drop" || name == "dropdatabase" ||
                    field_of(message.body, "remove").is_true() || field_of(message.body, "dropTarget").is_true();
  request.reads_history = subjects.front() == "local.oplog.rs";
  request.mentions_clock = may_read_clock(message);
  if (name == "aggregate") look_at_stages(message, request);
  const bool writes_the_servers_own = request.kind == Kind::Write && std::ranges::any_of(subjects, is_servers_own);
  if (writes_the_servers_own || (name == "fsync" && field_of(message.body, "lock"))) request.kind = Kind::Refused;
  return request;
}

}  // namespace rerunproof::mongodb
