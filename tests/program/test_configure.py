"""Configuring beside a serial HDF5, which is a stand-in with a real one's layout and no code."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT

SERIAL_HDF5 = {
    "bin/h5cc": "#!/bin/sh\necho 'Parallel HDF5: OFF'\n",
    "include/hdf5.h": "#include <H5pubconf.h>\n",
    "include/H5pubconf.h": '#define H5_VERSION "2.0.0"\n',
    "lib/libhdf5.so": "",
    "lib/libhdf5_hl.so": "",
    "lib/cmake/hdf5/hdf5-config.cmake": """
        get_filename_component(prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
        set(HDF5_INCLUDE_DIR ${prefix}/include)
        foreach(name hdf5 hdf5_hl)
            add_library(${name}-shared SHARED IMPORTED)
            set_target_properties(${name}-shared PROPERTIES
                IMPORTED_CONFIGURATIONS RELEASE IMPORTED_LOCATION_RELEASE ${prefix}/lib/lib${name}.so)
        endforeach()
    """,
}


@pytest.fixture
def serial(tmp_path):
    prefix = tmp_path / "serial"
    for name, text in SERIAL_HDF5.items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(text)
    (prefix / "bin/h5cc").chmod(0o755)
    return prefix


def configure(folder, *options, **variables):
    """Configures with the compiler and the other libraries that the build under test found."""
    found = r"^(?:CMAKE_C_COMPILER|MPI_C_COMPILER|[a-z]+_INCLUDE_DIR|[a-z]+_LIBRARY):.*"
    entries = [
        f"-D{entry}" for entry in re.findall(found, (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    ]
    environment = {name: value for name, value in os.environ.items() if name != "HDF5_ROOT"} | variables
    words = ["cmake", "-S", ROOT, "-B", folder, "-DUFMSWEEP_CUDA=OFF", *entries, *options]
    result = subprocess.run(words, env=environment, capture_output=True, text=True)
    return result.returncode, " ".join(result.stderr.split())


def test_a_serial_hdf5_is_refused_with_the_fix(serial, tmp_path):
    status, complaint = configure(tmp_path / "build", f"-DHDF5_ROOT={serial}")
    assert status != 0
    assert f"The HDF5 in {serial}/include is serial" in complaint
    for fix in ("libhdf5-openmpi-dev", "hdf5=*=mpi_openmpi*", "HDF5_ROOT"):
        assert fix in complaint


def test_a_build_for_one_machine_takes_a_serial_hdf5_and_no_mpi(serial, tmp_path):
    status, complaint = configure(tmp_path / "build", f"-DHDF5_ROOT={serial}", "-DUFMSWEEP_MPI=OFF")
    assert status == 0, complaint
    commands = (tmp_path / "build/compile_commands.json").read_text()
    assert "ranks_alone.c" in commands and "ranks.c" not in commands and "openmpi" not in commands


@pytest.mark.skipif(not shutil.which("h5pcc"), reason="needs a parallel HDF5's h5pcc on the PATH")
def test_a_parallel_hdf5_wins_over_a_serial_one_that_is_found_first(serial, tmp_path):
    status, complaint = configure(
        tmp_path / "build", PATH=f"{serial}/bin:{os.environ['PATH']}", CMAKE_PREFIX_PATH=str(serial)
    )
    assert status == 0, complaint
    assert str(serial) not in (tmp_path / "build/compile_commands.json").read_text()


def test_a_parallel_hdf5_is_known_by_its_header_alone(serial, tmp_path):
    """HDF5 2 renamed the variable from which older versions of CMake learn that it is parallel."""
    (serial / "include/H5pubconf.h").write_text("#define H5_HAVE_PARALLEL 1\n")
    status, complaint = configure(tmp_path / "build", f"-DHDF5_ROOT={serial}")
    assert status == 0, complaint
