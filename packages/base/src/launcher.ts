/** One of several processes that share a job. `index` is from 0. */
export interface Shard {
  index: number;
  count: number;
}

/** This process's place, if mpirun or srun started several. `local` is its place on its own machine. */
export function launchedAs({ env } = process): (Shard & { local: number }) | undefined {
  const [count, index, local] = (
    env.OMPI_COMM_WORLD_SIZE
      ? [env.OMPI_COMM_WORLD_SIZE, env.OMPI_COMM_WORLD_RANK, env.OMPI_COMM_WORLD_LOCAL_RANK]
      : [env.SLURM_STEP_NUM_TASKS, env.SLURM_PROCID, env.SLURM_LOCALID]
  ).map(Number) as [number, number, number];
  return count > 1 ? { index, count, local } : undefined;
}

/** This shard's part of `items`. Neighbours stay together, since they often share their decoding. */
export function shareOf<T>(items: readonly T[], { index, count }: Shard): T[] {
  return items.slice(Math.floor((index * items.length) / count), Math.floor(((index + 1) * items.length) / count));
}
