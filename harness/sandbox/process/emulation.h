#pragma once

namespace rerunproof {

// Throws Doubt, with the remedy, if Rosetta or user-mode QEMU is running this program. Neither can trace another.
void require_no_emulator();

}  // namespace rerunproof
