# shellcheck shell=bash
# A private Slurm for scripts/test-slurm: two nodes, both of them this machine, with fake GPUs. It
# has its own configuration, key and ports, so a cluster that the machine belongs to never hears of it.

daemons=()

# eventually SECONDS COMMAND... repeats a command until it succeeds.
eventually() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.5
  done
}

# The first of three ports in a row that no socket has, below those that the kernel hands out.
free_ports() {
  local first
  while first=$((20000 + RANDOM % 10000)); do
    grep -qsE "$(printf ':(%04X|%04X|%04X) ' $first $((first + 1)) $((first + 2)))" /proc/net/tcp{,6} || break
  done
  echo $first
}

write_slurm_conf() {
  local folder=$1 host address port gpu
  host=$(hostname -s)
  # NoInAddrAny binds to the address of the machine's name, and Slurm has no way to name another.
  read -r address _ < <(getent ahostsv4 "$(hostname)")
  port=$(free_ports)
  for gpu in {0..31}; do ln -s /dev/null "$folder/gpu$gpu"; done
  echo "Name=gpu File=$folder/gpu[0-31]" >"$folder/gres.conf"
  cat >"$folder/slurm.conf" <<END
ClusterName=iganet-test
SlurmctldHost=$host($address)
SlurmctldPort=$port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
# A requeued job waits until its credential has expired: two minutes by default.
AuthInfo=socket=$folder/munge.socket,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/%n
TmpFS=$folder/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MessageTimeout=60
MinJobAge=3600
# The defaults that the job scripts must override.
JobRequeue=0
KillOnBadExit=1
GresTypes=gpu
SlurmdParameters=config_overrides
NodeName=DEFAULT CPUs=256 Gres=gpu:32
NodeName=node1 NodeHostname=$host NodeAddr=$address Port=$((port + 1))
NodeName=node2 NodeHostname=$host NodeAddr=$address Port=$((port + 2))
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=main Nodes=node1,node2 PriorityTier=2 PreemptMode=OFF Default=YES
PartitionName=cancelled Nodes=node2 PriorityTier=1 PreemptMode=CANCEL
PartitionName=requeued Nodes=node2 PriorityTier=1 PreemptMode=REQUEUE
END
}

nodes_are_idle() { [ "$(sinfo --partition=main --noheader --format='%D %t' 2>/dev/null)" = "2 idle" ]; }

empty_queue() {
  scancel --user="$(id -un)" 2>/dev/null
  [ -z "$(squeue --noheader 2>/dev/null)" ]
}

# In a session of its own, a daemon outlives Ctrl-C, and can still end its jobs.
start_daemon() {
  setsid "${@:2}" >"$1" 2>&1 &
  daemons=($! "${daemons[@]}")
}

# start_cluster FOLDER also points Slurm's commands at the new cluster.
start_cluster() {
  local folder=$1 node
  unset "${!SLURM@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SCONTROL_@}" \
    "${!SINFO_@}" "${!PMI@}"
  export SLURM_CONF=$folder/slurm.conf TMPDIR=$folder
  # Open MPI finds no shared memory on nodes that are not named after their machine.
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
  mkdir -p "$folder"/{state,node1,node2}
  write_slurm_conf "$folder"

  mungekey --create --keyfile="$folder/munge.key"
  # --force, since munged wants its socket in a folder that everyone can enter.
  start_daemon "$folder/munged.log" munged --foreground --force --key-file="$folder/munge.key" \
    --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed"
  eventually 30 test -S "$folder/munge.socket" || return
  start_daemon "$folder/slurmctld.log" slurmctld -D
  for node in node1 node2; do start_daemon "$folder/$node.log" slurmd -D -N $node; done
  eventually 60 nodes_are_idle
}

stop_cluster() {
  local daemon
  ((${#daemons[@]})) || return 0
  eventually 60 empty_queue || true
  for daemon in "${daemons[@]}"; do
    kill "$daemon" 2>/dev/null || continue
    wait "$daemon" || true
  done
}
