#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "servers/s3/mirror.h"
#include "servers/s3/throwaway.h"

namespace rerunproof::s3 {

// One worker's buckets on the shared server, where their names have a prefix that no client sees.
// Requests that only read may come from any thread; the rest is for one thread at a time.
class Account {
 public:
  Account(Mirror mirror, std::set<std::string> named);

  // Makes the server hold what the mirror does, with the same times, tags and headers, and no unfinished upload.
  void restore();

  // Any bucket that a client names exists, as the user's real one would. An empty one is no part of the scenario.
  void provide(const std::string& bucket);

  // Passes a client's request on, and copies whatever it has changed to the mirror.
  http::Message answer(Request request);

 private:
  http::Message ask(Request request) const;
  void insist(Request request) const;
  http::Message change_bucket(const Request& request);
  void note_change(const Request& request, const http::Message& reply);
  void copy_to_mirror(const ObjectName& name);
  std::int64_t time_of(const ObjectName& name) const;

  std::shared_ptr<ThrowawayServer> server_ = ThrowawayServer::shared();
  Mirror mirror_;
  std::set<std::string> named_;
  std::string prefix_;
  std::map<ObjectName, Version> held_;         // By the server.
  std::map<std::string, ObjectName> uploads_;  // Unfinished ones, by their ids.
};

}  // namespace rerunproof::s3
