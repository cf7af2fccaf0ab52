"""Takes the place of Spack's own `caliper`, so that what depends on it gets ranktap."""

from pathlib import Path

from spack.package import *

# Caliper's variants that choose a part of ranktap.
PASSED_ON = {"papi": True, "fortran": False}
# Its other variants are accepted, since users' specs name them, and change nothing.
ACCEPTED = {
    "adiak": True,
    "gotcha": True,
    "kokkos": True,
    "libdw": True,
    "libpfm": False,
    "libunwind": True,
    "mpi": True,
    "python": False,
    "sampler": True,
    "shared": True,
    "tests": False,
    "tools": True,
    "variorum": False,
    "vtune": False,
}


class Caliper(Package, CudaPackage, ROCmPackage):
    """Caliper's annotations and config strings, served by ranktap."""

    has_code = False

    version("master")
    version("2.14.0")

    for option, default in ACCEPTED.items():
        variant(option, default=default, description="Accepted for Caliper's sake")

    for option, default in PASSED_ON.items():
        variant(option, default=default, description=f"Build ranktap with +{option}")
        depends_on(f"ranktap+{option}", when=f"+{option}")
        depends_on(f"ranktap~{option}", when=f"~{option}")

    depends_on("ranktap", type=("build", "link", "run"))
    depends_on("ranktap+cuda", when="+cuda")
    depends_on("adiak", when="+adiak")

    def install(self, spec: "Spec", prefix: str) -> None:
        for folder in Path(spec["ranktap"].prefix, "lib/ranktap/caliper").iterdir():
            (Path(prefix) / folder.name).symlink_to(folder)
