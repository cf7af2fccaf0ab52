"""Builds the source tree that this recipe lies in."""

from pathlib import Path

from spack.package import *

SOURCE = Path(__file__).resolve().parents[4]

# The optional parts of ranktap's Makefile that each variant stands for.
PARTS = {
    "cuda": ["cuda", "nvtx"],
    "fortran": ["fortran"],
    "ga": ["ga"],
    "papi": ["papi"],
    "replay": ["replay"],
    "trace": ["trace", "analyze", "export"],
}


class Ranktap(MakefilePackage):
    """A profiler for MPI programs that names the function to change."""

    has_code = False

    version("0.1.0")

    variant("cuda", default=False, description="GPU kernels and copies")
    variant("fortran", default=True, description="The Fortran module for annotations")
    variant("ga", default=False, description="Wrappers for Global Arrays")
    variant("papi", default=True, description="Hardware counters and top-down analysis")
    variant("trace", default=True, description="Writing, analysing and exporting traces")
    variant("replay", default=False, when="+trace", description="Replay on simulated networks")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("gawk", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("elfutils")
    depends_on("hwloc@2:")
    depends_on("jansson")
    depends_on("mpi")
    depends_on("cuda@11.8:", when="+cuda")
    depends_on("globalarrays", when="+ga")
    depends_on("otf2@3:", when="+trace")
    depends_on("papi", when="+papi")
    depends_on("simgrid+smpi", when="+replay")

    @property
    def build_directory(self) -> str:
        if not (SOURCE / "config/make/build.mk").exists():
            raise InstallError(
                f"This recipe must stay in ranktap's source, and {SOURCE} is not that"
            )
        return str(SOURCE)

    @property
    def build_targets(self) -> list[str]:
        wanted, unwanted = ["json", "placement", "symbols"], []
        for name, parts in PARTS.items():
            (wanted if self.spec.satisfies(f"+{name}") else unwanted).extend(parts)

        settings = {
            "BUILD": Path(self.stage.path) / "build",
            "PREFIX": self.prefix,
            "MPICC": self.spec["mpi"].mpicc,
            "WITH": " ".join(wanted),
            "WITHOUT": " ".join(unwanted),
        }
        if self.spec.satisfies("+fortran"):
            settings["MPIFC"] = self.spec["mpi"].mpifc
        if self.spec.satisfies("+cuda"):
            settings["CUDA_HOME"] = self.spec["cuda"].prefix
        return [f"{name}={value}" for name, value in settings.items()]

    @property
    def install_targets(self) -> list[str]:
        return ["install", *self.build_targets]
