#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "servers/s3/listing.h"
#include "servers/s3/mirror.h"
#include "servers/s3/throwaway.h"
#include "support/guarded.h"

namespace rerunproof::s3 {

// One worker's buckets. The shared server holds each object's bytes, parts and tags, under a flat name that no client
// sees. Names, times, headers and conditions are settled here, since servers differ from S3 in each of them.
// Requests that only read may come from several threads at once; the rest is for one thread at a time.
class Account {
 public:
  Account(Mirror mirror, std::set<std::string> named);

  // Makes the buckets hold what the mirror does, with the same times, tags and headers, and no unfinished upload.
  void restore();

  // Answers a client's request, and copies whatever it has changed to the mirror. Any bucket that a client names
  // exists, as the user's real one would. An empty one is no part of the scenario.
  http::Message answer(Request request);

 private:
  std::string key_on_server(const ObjectName& name) const;
  http::Message ask(Request request) const;
  http::Message insist(Request request) const;
  const Object* find(const ObjectName& name) const;

  http::Message answer_on_bucket(const Request& request);
  http::Message answer_on_object(Request request);
  http::Message answer_on_upload(Request request);
  http::Message read(const Request& request) const;
  http::Message put(Request request);
  http::Message begin_upload(const Request& request);
  http::Message remove(const Request& request);
  http::Message remove_all(const Request& request);
  const Object& keep(const ObjectName& name, Object object);

  std::shared_ptr<ThrowawayServer> server_ = ThrowawayServer::shared();
  Mirror mirror_;
  std::set<std::string> named_;
  std::string prefix_;
  Guarded<std::set<std::string>> buckets_;
  std::map<ObjectName, Object> held_;      // By the server.
  std::map<std::string, Upload> uploads_;  // By their ids.
};

}  // namespace rerunproof::s3
