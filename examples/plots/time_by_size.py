"""From result files to a plot: each kernel's time for a vertex, against the mesh's size.

python examples/plots/time_by_size.py plot.png laptop/results.json tower/results.json
"""

import sys

import matplotlib.pyplot as plt

import skinbench

picture, *files = sys.argv[1:]
cases = skinbench.read_results(*files)

# One character in the plain job, on real hardware.
plain = cases.query(
    "status == 'timed' and scenario == 'skin' and instances == 1 and features == 'plain' "
    "and order == 'authored' and cache == 'warm' and scene.isna() and not software_renderer"
)
plain = plain.assign(nanoseconds=1e9 * plain.quiet_s / plain.vertices).sort_values("vertices")

figure, axes = plt.subplots(figsize=(9, 5), layout="constrained")
for (run, kernel, bones, influences), line in plain.groupby(["run", "variant", "bones", "influences"]):
    if len(line) > 1:
        label = f"{kernel} on {run} ({bones} bones, {influences} influences)"
        axes.loglog(line.vertices, line.nanoseconds, marker="o", label=label)
        print(f"{label}: at best {line.nanoseconds.min():.3g} ns a vertex")
axes.set(xlabel="vertices", ylabel="nanoseconds a vertex")
axes.legend(fontsize="small")
figure.savefig(picture)
