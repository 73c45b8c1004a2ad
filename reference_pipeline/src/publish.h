#pragma once

#include "options.h"

namespace reference {

enum class Outcome { Published, AlreadyPublished };

// Publishes an attempt exactly once, however often it is run, killed or overlapped.
Outcome publish(const Options& options);

// A full refresh, in one transaction. It should never change a row.
void rebuild_warehouse(const Options& options);

}  // namespace reference
