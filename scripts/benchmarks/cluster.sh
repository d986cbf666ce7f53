# A model, not a measurement, of --distribute: the measured costs of the example's HIP files, repeated
# to the size of a real library, shared out longest first as gpubuild does.
# shellcheck shell=bash disable=SC2154

copy_example .
gpubuild -a gfx906,gfx90a,gfx1030 -c --ninja --cache off -j1 >/dev/null
costs=$(awk -F'\t' '/\.o$/ { printf "%.1f\n", $1 / 1000 }' "$XDG_CACHE_HOME/gpubuild/history/tinyblas-hip-release.tsv" | sort -gr)
echo "cluster (model): $(echo "$costs" | xargs) s a file, 90 times over; 10 s in Slurm's queue, and 0.06 s for each hit"

for nodes in 4 16 64; do
  echo "$costs" | awk -v nodes=$nodes -v cores="$(nproc)" '
    { for (copy = 0; copy < 90; copy++) {
        least = 0
        for (task = 1; task < nodes * cores; task++) if (load[task] < load[least]) least = task
        load[least] += $1; total += $1; files++
        if (load[least] > longest) longest = load[least] } }
    END { printf "  %d nodes like this one: %.1fx\n", nodes, total / cores / (10 + longest + 2 * 0.06 * files / cores) }'
done
