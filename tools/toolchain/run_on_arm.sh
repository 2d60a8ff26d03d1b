#!/usr/bin/env bash
# Usage: run_on_arm TEST ARGUMENT...
#
# Runs a test of --config=aarch64 under user-mode emulation, with glibc 2.17.
# The programs that it starts are not emulated. A script gets the emulator's
# path as $JFRW_EMULATOR.
set -euo pipefail

JFRW_EMULATOR=$(<"$TEST_SRCDIR/qemu_user/prefix")/bin/qemu-execve-aarch64
QEMU_LD_PREFIX=$(<"$TEST_SRCDIR/gcc_aarch64/prefix")/aarch64-conda-linux-gnu/sysroot
export JFRW_EMULATOR QEMU_LD_PREFIX
if [[ $(head -c 2 -- "$1") == '#!' ]]; then exec "$@"; fi
exec "$JFRW_EMULATOR" "$@"
