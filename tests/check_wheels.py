"""Check that installing skinbench needs no compiler, on each system and Python that it supports. Needs uv.

pip takes the newest version that is allowed, even if that one has no wheel. So uv chooses the versions with
no regard to wheels, and then each must have one. It is asked for all systems at once, which spares it downloads.
"""

import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

PROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"
PYTHONS = [(3, minor) for minor in range(11, 16)]
NEWEST_GLIBC = 28
MACOS = (14, 0)


def linux(machine):
    return [f"manylinux_2_{minor}_{machine}" for minor in range(NEWEST_GLIBC + 1)] + [
        f"manylinux2014_{machine}"
    ]


# By sys_platform, platform_system and platform_machine: the platform tags that install there.
SYSTEMS = {
    ("win32", "Windows", "AMD64"): ["win_amd64"],
    ("win32", "Windows", "ARM64"): ["win_arm64"],
    ("darwin", "Darwin", "x86_64"): list(tags.mac_platforms(MACOS, "x86_64")),
    ("darwin", "Darwin", "arm64"): list(tags.mac_platforms(MACOS, "arm64")),
    ("linux", "Linux", "x86_64"): linux("x86_64"),
    ("linux", "Linux", "aarch64"): linux("aarch64"),
}
# numba has no wheel here, and nothing runs without it.
WITHOUT_NUMBA = {
    (("darwin", "Darwin", "x86_64"), (3, 15)),
    (("win32", "Windows", "ARM64"), (3, 11)),
    (("win32", "Windows", "ARM64"), (3, 15)),
}


@cache
def resolved(requirements, version):
    command = ["uv", "pip", "compile", "--quiet", "--universal", "--python-version", version]
    lock = subprocess.check_output(
        [*command, "--format", "pylock.toml", "-"], input=requirements, text=True, timeout=300
    )
    return tomllib.loads(lock)["packages"]


def requirements_in(environment):
    every = map(Requirement, tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]["dependencies"])
    return "\n".join(
        f"{one.name}{one.specifier}" for one in every if not one.marker or one.marker.evaluate(environment)
    )


def without_wheels(system, python):
    version = "{}.{}".format(*python)
    environment = dict(zip(("sys_platform", "platform_system", "platform_machine"), system, strict=True))
    environment |= {"python_version": version, "python_full_version": f"{version}.0"}
    environment["os_name"] = "nt" if system[0] == "win32" else "posix"
    abi = f"cp{version.replace('.', '')}"
    fitting = {
        *tags.cpython_tags(python, [abi], SYSTEMS[system]),
        *tags.compatible_tags(python, abi, SYSTEMS[system]),
    }
    for package in resolved(requirements_in(environment), version):
        if "marker" not in package or Marker(package["marker"]).evaluate(environment):
            names = [wheel.get("name") or wheel["url"].rsplit("/")[-1] for wheel in package.get("wheels", [])]
            if not any(parse_wheel_filename(name)[-1] & fitting for name in names):
                yield f"{package['name']} {package['version']}"


def main():
    status = 0
    for system in SYSTEMS:
        for python in PYTHONS:
            missing = list(without_wheels(system, python))
            if missing and (system, python) not in WITHOUT_NUMBA:
                print(
                    f"{system[1]} on {system[2]}, Python {python[0]}.{python[1]}: no wheel of {', '.join(missing)}"
                )
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
