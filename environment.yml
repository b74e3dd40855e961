# Everything that builds and tests ufmsweep without root. docs/install.md has the commands.
name: ufmsweep
channels: [conda-forge, nodefaults]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.20
  - make
  - pkg-config
  - openmpi >=5
  - hdf5 >=1.14.6 mpi_openmpi*
  - openblas
  - yaml
  - jansson
  - xxhash
  - libzip
  - zlib
  - libarchive
  - liblzf
  - libmatio
  - gnuplot
  # The rest is for the tests.
  - cmocka
  - python 3.13.*
