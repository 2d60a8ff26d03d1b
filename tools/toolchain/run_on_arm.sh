#!/usr/bin/env bash
# Usage: run_on_arm TEST ARGUMENT...
#
# Runs a test of --config=aarch64 under user-mode emulation, with glibc 2.17.
# The Arm programs that it starts are emulated too, and others run as they are.
set -euo pipefail

QEMU_EXECVE=$(<"$TEST_SRCDIR/qemu_user/prefix")/bin/qemu-aarch64
QEMU_LD_PREFIX=$(<"$TEST_SRCDIR/gcc_aarch64/prefix")/aarch64-conda-linux-gnu/sysroot
export QEMU_EXECVE QEMU_LD_PREFIX
# A script runs its Arm programs through $QEMU_EXECVE itself.
if [[ $(head -c 2 -- "$1") == '#!' ]]; then exec "$@"; fi
exec "$QEMU_EXECVE" "$@"
