"""A recipe for Spack 1.0 or later, which builds the repository that it lies in. See docs/install.md."""

from pathlib import Path

from spack.package import conflicts, depends_on, license, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Ufmsweep(CMakePackage, CudaPackage):
    """Sweep orchestrator for neural multivariate regression."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")

    version("main", branch="main")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.20:", type="build")
    depends_on("openmpi")
    depends_on("hdf5@1.10.7: +mpi +hl")
    depends_on("openblas")
    depends_on("libyaml")
    depends_on("jansson")
    depends_on("xxhash")
    depends_on("zlib-api")
    depends_on("libzip")
    depends_on("libarchive")
    depends_on("liblzf")
    depends_on("matio@1.5.23: +zlib ~hdf5")
    depends_on("gnuplot", type="run")
    depends_on("cuda@12:", when="+cuda")

    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs' architecture, such as cuda_arch=80")

    def cmake_args(self) -> "list[str]":  # in quotes, as Spack still runs on Python 3.6
        options = [
            self.define_from_variant("UFMSWEEP_CUDA", "cuda"),
            self.define("HDF5_ROOT", self.spec["hdf5"].prefix),
        ]
        if self.spec.satisfies("+cuda"):
            options.append(self.define("CMAKE_CUDA_ARCHITECTURES", self.spec.variants["cuda_arch"].value))
        return options
