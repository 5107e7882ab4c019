"""Gives XRT its `xrt.ini` where the installed version will look for it."""

import os
import re
import sys
from pathlib import Path

from aieprof.device.ini_search import INI_VARIABLE
from aieprof.errors import AieprofError
from aieprof.formats.run_layout import INI_NAME
from aieprof.record.host import Host

# XRT has honoured XRT_INI_PATH since 2019.2. After 2026.1, which is version 2.23, a root or
# elevated process looks only beside its executable (Xilinx/XRT 5264d12908).
_LAST_TO_TRUST_ROOT = (2, 23)
_LIBRARY = re.compile(r"libxrt_coreutil\.so\.(\d+)\.(\d+)\.\d+")
_OVERRIDES = (
    "Debug.aie_",
    "Debug.profile_settings",
    "Debug.profiling_directory",
    "AIE_profile_settings.",
    "AIE_trace_settings.",
)
"""XRT lets an environment variable that is named like a key override the file."""


def xrt_version() -> tuple[int, int] | None:
    """The version in the name of XRT's library, or None if that is not in a usual place."""
    folders = [
        *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep),
        *(
            f"{root}/{lib}"
            for root in (os.environ.get("XILINX_XRT"), "/opt/xilinx/xrt", "/usr")
            for lib in ("lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu")
            if root
        ),
    ]
    for folder in filter(None, folders):
        for path in Path(folder).glob("libxrt_coreutil.so.*"):
            if match := _LIBRARY.fullmatch(path.name):
                return int(match[1]), int(match[2])
    return None


def ignores_environment(host: Host) -> bool:
    """Whether XRT would, or might, not see XRT_INI_PATH in this host."""
    if host.sudo:  # which drops the environment
        return True
    version = xrt_version()
    return _is_privileged() and (version is None or version > _LAST_TO_TRUST_ROOT)


def folders_for_ini(host: Host) -> list[Path]:
    """Where `xrt.ini` must stand, if naming it in the environment may not be enough."""
    if not ignores_environment(host):
        return []
    if sys.platform == "win32":
        # XRT does not know its executable there, so "beside it" is the current folder.
        return [Path.cwd()]
    # A folder such as /usr/bin is written to only when that is known to be needed.
    needed = host.sudo or xrt_version() is not None
    folder = host.executable.parent
    if not (needed or folder in host.homes):
        return []
    if not os.access(folder, os.W_OK):
        raise AieprofError(
            f"XRT will look for {INI_NAME} beside the host program, but {folder} cannot be "
            "written to. Copy the program to a folder that can, or put sudo before aieprof."
        )
    return list(dict.fromkeys([folder, *(each for each in host.homes if os.access(each, os.W_OK))]))


def environment_for(ini: Path) -> dict[str, str]:
    """The host's environment: it names `ini`, and has nothing that would override it."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_OVERRIDES)
    }
    environment[INI_VARIABLE] = str(ini.resolve())
    return environment


def _is_privileged() -> bool:
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.shell32.IsUserAnAdmin())
    return os.geteuid() == 0
