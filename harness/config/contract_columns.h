#pragma once

#include <string>

#include "config/field.h"
#include "model/contract.h"

namespace rerunproof {

// The field's key, as the name of a dataset or a column.
std::string contract_name(const Field& field);

// An entry of `columns`, such as `price: nullable decimal(12,2)`, under this version of the contract.
contract::Column read_contract_column(const Field& field, unsigned version);

}  // namespace rerunproof
