"""What the reports' words mean. A page defines each beside the tables that use it."""

import re
from collections.abc import Iterable

from reports.wording.table import Table

COLUMNS = {
    "Step": "The wall time to skin the crowd once, and in draw to draw it too, in a stream that stays full. "
    "The median of all samples.",
    "95% interval": "Where the figure probably lies, judging by how rounds and processes differed.",
    "Relative": "The step over that of the winner, or of the run's --baseline, with its 95% interval. It is taken "
    "round by round, which cancels drift. So on a busy machine it can differ from the ratio of the two medians.",
    "Time per vertex": "The step, over the vertices of the whole crowd.",
    "Above the floor": "What skinning adds to a draw: the step less the floor's.",
    "Method": "How the kernel went about the job, whether that was asked for or chosen: its algorithm, its "
    "instruction set and its upload.",
    "Quiet step": "The step when nothing disturbed it: the fast end of its samples. Separate runs are compared by it.",
    "99th percentile": "One sample in a hundred took longer.",
    "Latency": "One step alone, from its start until its result is ready, with nothing overlapping it.",
    "Calling thread": "What a step takes of the thread that issues it, without its waits for the GPU.",
    "All cores": "Processor time for a step over all threads, the driver's included.",
    "GPU time": "The GPU's own time for a step. ≤ marks a bound: the GPU was waiting for work.",
    "Pixels a triangle": "The mean area on screen of a front face, in the shaded pass.",
    "Shader runs per vertex": "In one pass. Above 1, the GPU's cache of shaded vertices missed.",
    "GB/s": "The bytes that the kernel reads and writes, over the step.",
    "Of the limit": "The time that a plain copy needs for the bytes that the step cannot avoid moving, over the "
    "step's time. Where a kernel outran the copy, its rate is the limit.",
    "Memory": "Skinned vertices that are kept for a frame of the whole crowd.",
    "Set-up": "Creating the kernel and taking its first step: packing, building shaders, uploading.",
    "Loading": "Processor time once a process: imports, compiled or cached code, a GPU context.",
    "Error": "The worst difference from a float64 reference, as a share of the output's scale.",
}
WORDS = {
    "floor": "The same draw with no skinning, through the same API. Its kernel is called unskinned.",
    "pre-pass": "The GPU skins once into a buffer, from which every pass draws.",
    "within noise": "The difference is too small for this run to tell from none.",
    "no interval": "The rounds were too few or too noisy for an interval that says anything.",
    "mixed": "A scene's frame in which each group is skinned in its own best way.",
    "software": "A software renderer ran this on the processor. It says nothing of a GPU, and cannot win.",
    "stores nothing": "Outside a draw, a vertex shader's results go nowhere. It does less, so it cannot win.",
    "bound by submission": "The GPU could go faster, but waits for the thread that hands it the work.",
    "has a hitch": "Some of its samples stall, in process after process, so its mean step is longer than the median.",
    "wall clock": "The GPU's timer failed its check, so the wall clock stands in for it.",
    "ring": "The CPU skins straight into GPU buffers that stay mapped and take turns, so no copy is needed.",
    "ring-copy": "The CPU skins into mapped buffers, and the GPU copies that once into its own memory.",
    "subdata": "The CPU skins into its own memory, and the driver copies that to the GPU.",
    "blocks": "Neighbouring vertices are skinned together in vector lanes, one bone at a time.",
    "sorted-blocks": "As blocks, after sorting nearby vertices by their bones. Their order is then restored.",
    "per-vertex": "Each vertex blends a whole matrix of its own, which suits blocks with many bones.",
    "direct": "Each thread of the compute shader stores its own vertex. The number is the work group's size.",
    "staged": "A work group gathers its vertices in shared memory, and stores them together.",
    "texture-buffer": "The shader reads the bones' matrices from a buffer texture.",
    "uniform-array": "The shader reads the bones' matrices from plain uniforms, set for each character.",
    "uniform-buffer": "The shader reads the bones' matrices from a uniform buffer.",
    "storage-buffer": "The shader reads the bones' matrices from a storage buffer.",
    "game": "Short for tangents, unit-normals, morphs, packed and, in a draw, motion.",
    "packed": "Normals and tangents in 10-10-10-2, weights and joints in 8 bits.",
    "by-bones": "The vertices sorted by their bones, as an importer could do it.",
    "left out": "To keep to its time, the suite runs this job with other kernels only.",
    "not run": "The run did not ask for this case, or ended before it.",
    "two-frame": "Posing by a blend of two baked frames. It holds no scale.",
    "hierarchy": "Posing by sampling the clip's keys and walking the skeleton.",
}
_WORD = re.compile(r"\w+(?:-[a-z]\w*)*")  # Without a method's number, as in direct-64.


def terms_in(tables: Iterable[Table]) -> dict[str, str]:
    columns, texts = set(), set()
    for table in tables:
        columns.update(table.columns)
        for row in table.rows:
            texts.update([row.group, row.gap.partition(":")[0], *map(str, row.cells.values())])
    words = " ".join(_WORD.findall(" ".join(["", *columns, *texts]).lower()))
    used_words = {term: meaning for term, meaning in WORDS.items() if f" {term} " in f" {words} "}
    return {term: meaning for term, meaning in COLUMNS.items() if term in columns} | used_words
