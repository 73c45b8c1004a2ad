#include "config/servers.h"

#include "config/keys.h"
#include "config/values.h"

namespace rerunproof {
namespace {

std::string address_in(const Field& field) {
  const std::string address = field.text();
  const std::size_t port = address.rfind(':') + 1;
  const bool has_a_port =
      port > 1 && port < address.size() && address.find_first_not_of("0123456789", port) == std::string::npos;
  if (!address.starts_with('/') && (!has_a_port || address.find_first_of("/@ ") != std::string::npos))
    field.refuse("expected HOST:PORT, such as db:5432, or a socket's whole path");
  return address;
}

}  // namespace

std::string read_server(const Field& field, ServerOptions& options) {
  if (field.node().kind != YamlNode::Kind::Mapping) return field.text();
  field.allow_only(config_keys::kServer);
  for (const Field& item : field.items_of("address")) options.addresses.push_back(address_in(item));
  if (const auto copy = field.find("copy")) options.copy = copy->text();
  if (const auto password = field.find("password")) options.password = password->text();
  if (const auto rows = field.find("rows")) {
    options.rows = rows->boolean();
    if (options.copy.empty()) rows->refuse("needs 'copy', the database that they come from");
  }
  return kThrowaway;
}

}  // namespace rerunproof
