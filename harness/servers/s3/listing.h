#pragma once

#include <map>
#include <pugixml.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "servers/s3/object.h"

namespace rerunproof::s3 {

// The body of a reply.
class Document {
 public:
  using Texts = std::vector<std::pair<std::string, std::string>>;

  explicit Document(const char* name, const Texts& texts = {});
  void add(const Texts& texts);
  // `path` is as in Buckets/Bucket. Its last element is new.
  void add(const std::string& path, const Texts& texts);
  http::Message reply() const;

 private:
  pugi::xml_document document_;
};

struct Upload {
  ObjectName name;
  Object object;  // Its headers and when it began, and its tag once it is complete.
};

// In S3's order, and with no folder that holds nothing.
http::Message list_objects(const Request& request, const std::map<ObjectName, Object>& objects);
http::Message list_uploads(const Request& request, const std::map<std::string, Upload>& uploads);
http::Message list_buckets(const std::set<std::string>& names);

}  // namespace rerunproof::s3
