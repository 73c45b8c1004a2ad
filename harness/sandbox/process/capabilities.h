#pragma once

namespace rerunproof {

// Gives up each of root's powers that can change the machine, such as its clock, name, network and devices. Under
// no_new_privs, no exec brings them back. Async-signal-safe. False on failure, with errno set.
bool drop_machine_capabilities();

}  // namespace rerunproof
