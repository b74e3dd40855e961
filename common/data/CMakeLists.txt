add_library(ufm_data STATIC cells.c census.c columns.c describe.c episodes.c foreign.c gather.c image_file.c
    load.c new_data.c numbered.c remarks.c schema.c schema_json.c source.c unpack.c value.c
    clean/counters.c clean/date_order.c clean/kinds.c clean/odd_values.c clean/rows.c clean/summaries.c
    formats/hdf5.c formats/hdf5_absence.c formats/hdf5_attribute.c formats/hdf5_images.c formats/hdf5_lzf.c
    formats/hdf5_matlab.c formats/matlab.c formats/matlab5.c formats/npy.c formats/npz.c formats/table.c
    numpy/header.c numpy/values.c
    split/copies.c split/drift.c split/groups.c split/split.c
    table/date.c table/layout.c table/marks.c table/number.c table/options.c table/sample.c table/scan.c)
target_link_libraries(ufm_data PUBLIC ufm_network PRIVATE dependency::hdf5 dependency::archive
    dependency::jansson dependency::liblzf dependency::matio dependency::xxhash dependency::zip dependency::zlib)
