"""Gives an unpacked wheel the licence of each library in it, from the conda package that it came from.

It fails on a licence that is not known to allow this, such as the GPL.
"""

import argparse
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

# Libraries under the LGPL stay shared ones, which a user can replace.
GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
ALLOWED = re.compile(rf"0BSD|Apache-2\.0|BSD-[23]-Clause|bzip2-1\.0\.6|curl|MIT|Zlib|LGPL-.*|{GCC_RUNTIME}")

Package = dict[str, Any]


def packages_by_file(prefix: Path) -> dict[str, Package]:
    packages = [json.loads(record.read_text()) for record in prefix.glob("conda-meta/*.json")]
    return {Path(file).name: package for package in packages for file in package["files"]}


def original_name(bundled: Path) -> str:
    """auditwheel puts a checksum before the first point: libz-1a2b3c4d.so.1.3."""
    return re.sub(r"-[0-9a-f]{8}(?=\.)", "", bundled.name, count=1)


def texts_of(package: Package) -> Path:
    return Path(package["link"]["source"]) / "info/licenses"


def copy_license(package: Package, tools: Path, folder: Path) -> None:
    if not ALLOWED.fullmatch(package["license"]):
        sys.exit(f"{package['name']} is under {package['license']}, which is not known to suit the wheel")
    if package["license"] != GCC_RUNTIME:
        shutil.copytree(texts_of(package), folder / package["name"])
        return
    # GCC's packages have only the exception. The assembler's has the GPL, and the LGPL for libquadmath.
    assembler = packages_by_file(tools)["x86_64-conda-linux-gnu-as"]
    for texts in (tools / "share/licenses/gcc", texts_of(assembler)):
        shutil.copytree(texts, folder / "gcc", dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="the folder of the unpacked wheel")
    parser.add_argument("tools", type=Path, help="the conda environment of the compiler")
    parser.add_argument("libraries", type=Path, help="the conda environment of the libraries")
    parser.add_argument(
        "inside", nargs="*", metavar="FILE", help="the files that are compiled into the program"
    )
    options = parser.parse_args()
    owners = packages_by_file(options.libraries)
    files = [*map(original_name, options.wheel.glob("ufmsweep.libs/*")), *options.inside]
    packages = {owners[file]["name"]: owners[file] for file in files}
    folder = next(options.wheel.glob("*.dist-info")) / "licenses/bundled"
    lines = ["These are conda-forge's builds. Each one's recipe there names its source.", ""]
    for name, package in sorted(packages.items()):
        copy_license(package, options.tools, folder)
        lines.append(f"{name} {package['version']} {package['build']}: {package['license']}")
    (folder / "README").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
