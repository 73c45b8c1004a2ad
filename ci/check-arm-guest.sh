#!/bin/bash
# The first process of the machine that ci/check-arm boots. It leaves the file `passed` only if every step does.
set -euo pipefail
export PATH=/opt/venv/bin:/usr/bin:/usr/sbin HOME=/root TERM=dumb

step() {
  printf '\n== %s, on Linux %s (at %d s there)\n' "$*" "$(uname -rm)" "$SECONDS"
}

power_off() {
  sync
  echo o >/proc/sysrq-trigger
  sleep infinity
}

trap power_off EXIT
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/0 /dev/stdin
ln -s /proc/self/fd/1 /dev/stdout
ln -s /proc/self/fd/2 /dev/stderr
ip link set lo up
ldconfig
cd /check

step "Installing the wheel"
python3 -m venv --without-pip --system-site-packages /opt/venv
/opt/venv/bin/python -m pip install --quiet --no-index --disable-pip-version-check --find-links dist rerunproof

step "The supervisor's tests, with the wheel's libraries"
LD_LIBRARY_PATH=/opt/venv/lib/rerunproof RERUNPROOF_REQUIRE_ALL=1 ./process_tests --gtest_brief=1

step "The demo"
rerunproof demo --out results/demo

step "A PostgreSQL example"
rerunproof run psql/replace-day.fixed.yaml --only atomicity
status=0
rerunproof run psql/replace-day.broken.yaml --only atomicity --out results/psql || status=$?
((status == 1))

touch results/passed
