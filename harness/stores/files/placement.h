#pragma once

#include <string>
#include <vector>

#include "compare/fingerprint.h"
#include "stores/structure.h"

namespace rerunproof {

// Scans a folder's files into `rows`, and returns the parts of the shape that say which rows lie under which names.
// Numbers, dates, ids, formats and partition folders are no part of such a name.
std::vector<ShapePart> scan_with_placement(const std::vector<NamedRows>& files, const std::string& relation,
                                           Fingerprinter& rows);

}  // namespace rerunproof
