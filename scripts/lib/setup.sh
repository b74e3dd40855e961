# shellcheck shell=bash
# What quickstart, test and lint share: installing only what is missing, and building.
# Source it from the repository's root.

say() { echo "== $*" >&2; }
die() {
    echo "$0: $*" >&2
    exit 1
}

apt_install() {
    local as_root=()
    command -v apt-get >/dev/null ||
        die "missing, by their Debian names: $*. Install them, load their modules, or see docs/install.md"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "ask an administrator for: $*. Without root, see docs/install.md"
        as_root=(sudo)
    fi
    say "Installing $*"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_programs PROGRAM:PACKAGE...
need_programs() {
    local pair missing=()
    for pair; do
        PATH=$PATH:/usr/sbin command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

need_build_tools() {
    need_programs "${CC:-cc}:build-essential" make:make cmake:cmake mpirun:openmpi-bin gnuplot:gnuplot-nox
}

# configure FOLDER [CMAKE_OPTION...]
# CMake is the judge of what is missing, so libraries from modules or conda count, and nothing is installed.
configure() {
    local folder=$1 log=$1/configure.log
    local packages=(libopenmpi-dev libhdf5-openmpi-dev libopenblas-dev liblapacke-dev libyaml-dev libjansson-dev
        libxxhash-dev libzip-dev zlib1g-dev libarchive-dev liblzf-dev libmatio-dev)
    shift
    [[ $* != *UFMSWEEP_TESTS=ON* ]] || packages+=(libcmocka-dev)
    # An environment without parallel HDF5 is left out, since its libraries would not link with the system's.
    if [[ -n ${CONDA_PREFIX:-} && -x $CONDA_PREFIX/bin/h5pcc ]]; then
        export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$CONDA_PREFIX
    fi
    mkdir -p "$folder"
    cmake -S . -B "$folder" "$@" >"$log" 2>&1 && return
    # CMake's advice matters only to those for whom the packages cannot be installed.
    if ! (apt_install build-essential "${packages[@]}"); then
        sed -n '/^CMake Error/,/^Call Stack/{/^Call Stack/q;p}' "$log" >&2
        exit 1
    fi
    rm -f "$folder/CMakeCache.txt" # it remembers what was not found
    cmake -S . -B "$folder" "$@" >"$log" 2>&1 || die "CMake failed:"$'\n'"$(tail -n 20 "$log")"
}

# build FOLDER [TARGET...]
build() {
    local folder=$1 log=$1/build.log
    shift
    say "Building in $folder"
    cmake --build "$folder" --parallel "$(nproc)" ${1+--target "$@"} >"$log" 2>&1 ||
        die "the build failed:"$'\n'"$(grep -v -E '^\[ *[0-9]+(%|/[0-9]+)\]' "$log" | tail -n 40)"
}

# need_python REQUIREMENTS: sets $python to an interpreter that has the file's packages. That is python3 itself
# if it has them and no version is pinned, and else a virtual environment under build/.
need_python() {
    local requirements=$1 environment=$PWD/build/venv modules
    local stamp=$environment/${requirements//\//-}
    need_programs python3:python3
    python=$(command -v python3)
    modules=$(sed '/^#/d; s/.* //' "$requirements" | paste -s -d ,)
    if ! grep -q == "$requirements" && "$python" -c "import $modules" 2>/dev/null; then
        return
    fi
    if ! cmp -s "$requirements" "$stamp"; then
        "$python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
        say "Installing the Python packages of $requirements in build/venv"
        "$python" -m venv "$environment"
        "$environment/bin/python" -m pip install --quiet --requirement "$requirements"
        cp "$requirements" "$stamp"
    fi
    python=$environment/bin/python
}
