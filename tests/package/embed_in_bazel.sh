#!/usr/bin/env bash
# Builds and runs workspace/, which takes this working tree by a git URL and has
# its own toolchain, zstd and a current Abseil. It starts a Bazel of its own, so
# it is not a Bazel test; .ci/run calls it.
set -euo pipefail

cd -- "$(dirname -- "$(realpath -- "$0")")/../.."
root=$PWD
bazel=$(tools/toolchain/install bazel)
cc=$(tools/toolchain/install cc)
vendor=$(tools/toolchain/install vendor)
jdk=$(tools/toolchain/install jdk25)/lib/jvm
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf -- "$work"' EXIT

# Commits the working tree, edits included, to a scratch repository.
git init --quiet "$work/jfrw"
snapshot=(git --git-dir="$work/jfrw/.git" --work-tree="$root")
"${snapshot[@]}" add --all
commit=$("${snapshot[@]}" -c user.name=test -c user.email=test@localhost \
  commit-tree -m Snapshot "$("${snapshot[@]}" write-tree)")
"${snapshot[@]}" update-ref HEAD "$commit"

cp -r tests/package/workspace "$work/vendor"
cp tests/release/client.cc "$work/vendor"
cd -- "$work/vendor"
sed -i "s|@COMMIT@|$commit|; s|@REPOSITORY@|$work/jfrw|" WORKSPACE

# Bazel detects the compiler here; none of our .bazelrc or toolchain applies.
options=(--noenable_bzlmod --dynamic_mode=off --spawn_strategy=local
  "--disk_cache=${bazel%/tools/*}/actions" --incompatible_strict_action_env
  "--repo_env=CC=$cc/bin/x86_64-conda-linux-gnu-gcc"
  "--repo_env=AR=$cc/bin/x86_64-conda-linux-gnu-ar"
  "--repo_env=VENDOR_PREFIX=$vendor" --show_progress_rate_limit=30)
for name in bazel_skylib rules_cc rules_python; do
  options+=("--override_repository=$name=$root/tools/toolchain/stand_ins/$name")
done
install_base=("$bazel"/share/bazel/install/*/)
"$bazel/bin/bazel-real" --batch --ignore_all_rc_files \
  --install_base="${install_base[0]%/}" --output_user_root="$work/output" \
  --server_javabase="$bazel/lib/jvm" build "${options[@]}" //:app //:client

bazel-bin/client "$work"
bazel-bin/app "$work/app.jfr"
release=$(sed -n 's/^#define ABSL_LTS_RELEASE_VERSION //p' "$vendor/include/absl/base/config.h")
"$jdk/bin/jfr" print --events vendor.Build "$work/app.jfr" | grep -x "  abseil = $release"
