#!/bin/bash
# A sweep on GPUs. Set the nodes, the time and your site's partition and account below, then:
#   sbatch slurm/gpu.sbatch SWEEP DIR [OPTION...]
# UFMSWEEP names the program, if it is not on the PATH.
#SBATCH --job-name=ufmsweep
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-gpu=2
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

# module load openmpi hdf5 cuda
ufmsweep=${UFMSWEEP:-ufmsweep}
sweep=${1:?give a sweep file and an output folder} folder=${2:?give an output folder}

# Slurm's commands take options from variables, which a profile or an enclosing job may have left.
unset SLURM_{EXACT,EXCLUSIVE,OVERLAP,HINT,THREADS,THREADS_PER_CORE,DISTRIBUTION,HOSTFILE,CLUSTERS} \
    SLURM_{GPUS,GRES,STEP_GRES,GPU_BIND,TIMELIMIT} SRUN_{CPUS_PER_TASK,EXPORT_ENV} PMI{,X}_RANK \
    "${!SLURM_MEM_@}" "${!SLURM_CPU_BIND@}" "${!SLURM_CPUS_PER_@}" "${!SLURM_GPUS_PER_@}" \
    "${!SLURM_NTASKS_PER_@}" "${!SLURM_TRES_@}" "${!OMPI_COMM_WORLD_@}" "${!SQUEUE_@}"
export SLURM_EXPORT_ENV=ALL # what is set up here reaches the ranks

# One task of an array has the array's own number, which stands for its siblings too.
job=$SLURM_JOB_ID
[[ $job != "${SLURM_ARRAY_JOB_ID-}" ]] || job+=_$SLURM_ARRAY_TASK_ID

recorded() { "$ufmsweep" status "$folder" --get "$1" 2>/dev/null || echo 0; }
steps=$(recorded steps_saved) models=$(recorded models)

# Rank 0 coordinates, so the first node is named twice. Every other rank starts a trainer on each GPU of its node.
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
srun --mpi=pmix --ntasks=$((SLURM_JOB_NUM_NODES + 1)) --distribution=arbitrary \
    --nodelist="$first,$SLURM_JOB_NODELIST" --overcommit --whole --cpu-bind=none \
    "$ufmsweep" run "$sweep" -o "$folder" --device cuda "${@:3}"
status=$?

# 75 means that the run saved its work and stopped, as it does before the time limit.
if ((status == 75 && ($(recorded steps_saved) > steps || $(recorded models) > models))); then
    scontrol requeue "$job"
fi
exit $status
