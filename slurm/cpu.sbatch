#!/bin/bash
# A sweep on CPUs. Set the nodes, the time and your site's partition and account below, then:
#   sbatch slurm/cpu.sbatch SWEEP DIR [OPTION...]
# UFMSWEEP names the program, if it is not on the PATH.
#SBATCH --job-name=ufmsweep
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

# module load openmpi hdf5 openblas
ufmsweep=${UFMSWEEP:-ufmsweep}
sweep=${1:?give a sweep file and an output folder} folder=${2:?give an output folder}

recorded() { "$ufmsweep" status "$folder" --get "$1" 2>/dev/null || echo 0; }
steps=$(recorded steps_saved) models=$(recorded models)

# Rank 0 coordinates, so the first node is named twice. Every other rank starts a trainer on each core of its node.
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
srun --mpi=pmix --ntasks=$((SLURM_JOB_NUM_NODES + 1)) --distribution=arbitrary \
    --nodelist="$first,$SLURM_JOB_NODELIST" --overcommit --whole --cpu-bind=none \
    "$ufmsweep" run "$sweep" -o "$folder" --device cpu "${@:3}"
status=$?

# 75 means that the run saved its work and stopped, as it does before the time limit.
if ((status == 75 && ($(recorded steps_saved) > steps || $(recorded models) > models))); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
