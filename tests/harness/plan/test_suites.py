"""What the suites hold, with a GPU and with a software renderer."""

from reports.results.params import AXES, FLOOR
from skin_kernels.features import Feature
from skin_kernels.gpu.device import AdapterKind
from skin_kernels.registry import BUILT_IN
from tests.harness.plan.planning import adapters, params_for, plan_for

OWN_SIZE = 9_975
SOFTWARE = adapters("gl", "wgpu", kind=AdapterKind.SOFTWARE)


def test_the_quick_suite_loads_a_gpu_races_uploads_and_palettes_and_draws_the_standard_scene():
    draws = [params for params in params_for() if params.scenario == "draw"]
    fast = set(BUILT_IN) - {"python", "numpy", "numba"}
    assert {params.kernel for params in draws if params.instances >= 256} == fast
    assert {params.upload for params in draws if params.instances >= 256} == {
        None,
        "ring",
        "ring-copy",
        "subdata",
    }
    assert len({params.palette for params in draws if params.instances >= 256}) == 4
    assert {params.kernel for params in draws if params.is_whole_frame} == fast
    assert {params.group for params in draws if params.feature_names() == "game"} == {"hero"}


def test_the_full_suite_sweeps_every_axis_one_at_a_time():
    cases = [params for params in params_for(suite="full") if not params.scene]
    by_request_only = {"threads", "method", "isa", "weight_bits", "triangle_pixels"}
    for axis in AXES:
        assert axis.key in by_request_only or len({getattr(params, axis.key) for params in cases}) > 1
    for params in cases:
        is_resized = params.vertices != OWN_SIZE or params.passes > 1
        needs_crowd = params.batch == "character"
        assert is_resized + (params.instances > 1 and not needs_crowd) + len(params.settings()) <= 1
    alone = {"packed+unit-normals" if feature is Feature.PACKED else feature for feature in Feature}
    assert alone <= {params.features for params in cases if params.kernel == "compute"}
    assert "by-bones" in {params.order for params in cases}


def test_a_software_renderer_is_timed_at_one_size_and_the_cpu_gets_the_time():
    on_gpu, in_software = plan_for(), plan_for(machine=SOFTWARE)
    rendered = [case for case in in_software.cases if case.api]
    assert {(case.params.vertices, case.params.instances) for case in rendered} == {(OWN_SIZE, 1)}
    assert {case.params.kernel for case in rendered} == {FLOOR, *BUILT_IN} - {"python", "numpy", "numba"}
    on_cpu = [case for case in in_software.cases if not case.api]
    assert set(on_cpu) >= {case for case in on_gpu.cases if not case.api and case.params.scenario == "skin"}
    read_back = {(case.params.kernel, case.size) for case in on_cpu if case.params.scenario == "readback"}
    assert read_back == {("simd", 10_000), ("simd-threads", 10_000)}
    assert {case.params.scenario for case in in_software.cases if case.params.scene} == {"skin"}
    for case in rendered:
        assert in_software.sampling.processes_for(case) == (2 if case.params.scenario == "skin" else 1)
    tuned = next(case for case in on_cpu if case.params.kernel == "simd")
    assert in_software.sampling.processes_for(tuned) > on_gpu.sampling.processes_for(tuned)
    reasons = {case.params: case.reason for case in in_software.left_out}
    for case in set(on_gpu.cases) - set(in_software.cases):
        assert (
            case.spec is None
            or (case.params.scene and case.is_draw)
            or ("software renderer" if case.api else "no GPU") in reasons[case.params]
        )


def test_a_few_short_cpu_cases_spread_the_same_rounds_over_more_processes():
    def sampled(kernels, **flags):
        sampling = plan_for(kernels=kernels, **{"vertices": "10k", **flags}).sampling
        return sampling.processes, sampling.rounds

    assert sampled("simd") == sampled("numpy,numba,simd") == (8, 5)
    assert sampled("numpy,numba,simd,simd-threads") == (4, 10)
    assert sampled("simd,python") == sampled("simd,compute") == (4, 10)
    assert sampled("simd", vertices="1M") == sampled("simd", scenarios="draw") == (4, 10)


def test_axes_that_the_user_gives_are_timed_on_a_software_renderer_too():
    assert len(params_for(machine=SOFTWARE, kernels="compute", instances="1,200")) == 2


def test_every_kernel_of_every_job_is_timed_or_has_a_reason():
    plan = plan_for(suite="full", machine=adapters("gl"), kernels="python,numpy,numba,simd,vertex-shader")
    known = [case.params for case in (*plan.cases, *plan.left_out, *plan.not_applicable)]
    assert len(set(known)) == len(known)
    for group in plan.races:
        for kernel in ("python", "numpy", "numba", "simd", "vertex-shader"):
            assert group[0].params.race(kernel) in known
