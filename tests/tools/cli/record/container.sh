#!/usr/bin/env bash
# Usage: unshare --pid --fork --mount container.sh EMPTY_FOLDER JDK JAR SETUP
#
# Prints its pid as the host sees it, then runs Console as user 54321 in a
# read-only root of its own. The command SETUP runs there first, as root.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin

read -r pid _ </proc/self/stat
echo "$pid"
umask 022
mount -t tmpfs -o mode=755 none "$1"
cd -- "$1"
mkdir -p proc tmp dev/shm var/tmp jdk old
for folder in bin sbin lib lib64 usr etc; do
  [[ -d /$folder ]] || continue
  mkdir "$folder"
  mount --bind -o ro "/$folder" "$folder"
done
# The JDK needs the libraries of the prefix that it is in.
mount --bind -o ro "$2/../.." jdk
cp -L -- "$3" workloads.jar
mount -t proc none proc
mount -t tmpfs none tmp
mount -t tmpfs none dev/shm
pivot_root . old
cd /
umount --lazy /old
eval "$4"
mount -o remount,bind,ro /
exec setpriv --reuid 54321 --regid 54321 --clear-groups \
  /jdk/lib/jvm/bin/java -XX:-UsePerfData -cp /workloads.jar Console
