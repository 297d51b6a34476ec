#!/usr/bin/env bash
# A one-node Slurm on loopback, for tests. Needs root, and Debian's slurm-wlm and munge.
#   scripts/slurm.sh start DIR; export SLURM_CONF=DIR/slurm.conf; ...; scripts/slurm.sh stop DIR
set -euo pipefail
[ $# = 2 ] || { echo "usage: $0 start|stop DIR" >&2; exit 2; }
D=$(realpath -m "$2")
export SLURM_CONF=$D/slurm.conf

start() {
  local host port=$((20000 + RANDOM % 10000))  # so that two can run at once
  host=$(hostname -s)
  mkdir -p "$D/state" "$D/spool"
  cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$D/munge.sock
StateSaveLocation=$D/state
SlurmdSpoolDir=$D/spool
SlurmctldPidFile=$D/slurmctld.pid
SlurmdPidFile=$D/slurmd.pid
SlurmctldLogFile=$D/slurmctld.log
SlurmdLogFile=$D/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=debug Nodes=ALL Default=YES State=UP
CONF
  mungekey --create --force --keyfile "$D/munge.key"
  munged --force --key-file "$D/munge.key" --socket "$D/munge.sock" --pid-file "$D/munged.pid" \
    --log-file "$D/munged.log" --seed-file "$D/munged.seed"
  # Snakemake's job steps drop SLURM_CONF, so jobs must find the file in its default place.
  unshare --mount sh -c 'mount --bind "$1" /etc/slurm && slurmctld && slurmd' sh "$D"
  for _ in $(seq 60); do
    [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ] && return
    sleep 0.5
  done
  echo "Slurm did not come up; see the logs in $D" >&2
  return 1
}

stop() {
  scancel --partition debug 2>/dev/null || true
  for daemon in slurmd slurmctld munged; do
    [ -f "$D/$daemon.pid" ] || continue
    pid=$(cat "$D/$daemon.pid")
    kill "$pid" 2>/dev/null || continue
    for _ in $(seq 50); do [ -f "$D/$daemon.pid" ] && kill -0 "$pid" 2>/dev/null && sleep 0.1 || break; done
  done
}

case $1 in start | stop) "$1" ;; *) echo "unknown command: $1" >&2; exit 2 ;; esac
